"""Input past a limit is refused at once, and no input runs code or writes outside our folders."""

import json
import os
import struct
import sys
import zipfile
import zlib

import pytest
import rasterio
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from support import UTM, noise, run, save, tiny_trainer, write_coco

from tapetum.core.errors import UserError
from tapetum.data import limits
from tapetum.data.reading import read_dataset
from tapetum.data.writing import write_dataset
from tapetum.models.file import load_model, save_model
from tapetum.training.checkpoint import Checkpoint
from tapetum.workflow.configuration import load_profile


def claim_png(path, side, depth):
    data = bytearray(save(path, noise()).read_bytes())
    data[16:25] = struct.pack(">IIB", side, side, depth)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    path.write_bytes(data)


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")
def test_small_files_that_claim_vast_pictures_are_refused_under_a_cap(tmp_path):
    claim_png(tmp_path / "a.png", 100_000, 8)
    claim_png(tmp_path / "b.png", 20_000, 8)
    claim_png(tmp_path / "c.png", 100_000, 16)
    sparse = {"tiled": True, "blockxsize": 4096, "blockysize": 4096, "sparse_ok": True}
    rasterio.open(
        tmp_path / "d.tif", "w", "GTiff", 10**6, 10**6, 3, "EPSG:32633", UTM, "uint8", **sparse
    ).close()
    capped = "ulimit -d 1500000 -t 20; tapetum check . --json"
    problems = json.loads(run(tmp_path, "sh", "-c", capped, succeeds=False).stdout)["problems"]
    assert sum("million pixels" in each for each in problems) == 4


def test_a_vast_label_file_is_refused_unread(tmp_path):
    save(tmp_path / "a.png", noise())
    os.truncate(write_coco(tmp_path / "x.json", [{}]), limits.MOST_LABEL_BYTES + 1)
    with pytest.raises(UserError, match=r"x\.json is over 2 GB"):
        read_dataset(tmp_path)


@pytest.mark.parametrize(
    ("text", "message"), [("[" * 10**5, "not valid JSON"), (None, "outline is over")]
)
def test_labels_that_would_take_for_ever_are_refused(tmp_path, text, message):
    save(tmp_path / "a.png", noise())
    file = write_coco(tmp_path / "x.json", [{"segmentation": [[-600, -600, 600, 600] * 1000]}])
    file.write_text(text or file.read_text())
    with pytest.raises(UserError, match=message):
        read_dataset(tmp_path)


def test_an_archive_that_swells_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as zipped:
        zipped.writestr("a.png", "small")
        zipped.filelist[0].file_size = 10**13
    with pytest.raises(UserError, match="unpacks to at least 10,000"):
        read_dataset(tmp_path / "a.zip")


def test_no_name_leads_a_write_outside(tmp_path):
    save(tmp_path / "in/a.png", noise())
    write_coco(tmp_path / "in/x.json", [{}], names=["../../../a.png"])
    with zipfile.ZipFile(tmp_path / "in.zip", "w") as zipped:
        for file in (tmp_path / "in").iterdir():
            zipped.write(file, f"..\\..\\{file.name}")
    (work := tmp_path / "deep/er/work").mkdir(parents=True)
    write_dataset(read_dataset(tmp_path / "in.zip", work=work), work / "out")
    assert all(work in file.parents for file in (tmp_path / "deep").rglob("*.*"))


def test_no_yaml_runs_code(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    evil = "names: !!python/object/apply:os.mkdir [ran]\n"
    (tmp_path / "conf/mine").mkdir(parents=True)
    (tmp_path / "conf/mine/parameters.yml").write_text(evil)
    with pytest.raises(UserError, match="Cannot read"):
        load_profile("mine")
    save(tmp_path / "set/a.png", noise())
    (tmp_path / "set/a.txt").write_text("0 0 0 1 0 1 1")
    (tmp_path / "set/data.yaml").write_text(evil)
    assert read_dataset(tmp_path / "set").classes[0].name == "ran"
    assert not (tmp_path / "ran").exists()


def test_no_checkpoint_or_model_file_runs_code(tmp_path):
    class Evil:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    model, file = tiny_trainer("htc").model, tmp_path / "it.safetensors"
    torch.save(Evil(), tmp_path / "evil.pt")
    with pytest.raises(UserError, match=r"evil\.pt"):
        Checkpoint(tmp_path / "evil.pt", model).restore()
    with pytest.raises(UserError, match="not a Tapetum model"):
        load_model(tmp_path / "evil.pt")

    save_model(model, file)
    with safe_open(file, "pt") as opened:
        header = json.loads(opened.metadata()["tapetum"])
    header["settings"]["backbone"]["options"]["checkpoint_path"] = str(tmp_path / "evil.pt")
    save_file(load_file(file), tmp_path / "b.safetensors", {"tapetum": json.dumps(header)})
    assert load_model(tmp_path / "b.safetensors").classes == model.classes
    assert not (tmp_path / "ran").exists()
