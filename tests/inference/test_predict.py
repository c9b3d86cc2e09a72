import csv
import json
import sys
from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pycocotools.coco import COCO
from support import bitmap, noise, run, save, scenes, tiny_trainer
from torch.nn import functional as F

from tapetum.core.classes import Category
from tapetum.core.errors import UserError
from tapetum.data.mask import Mask
from tapetum.data.reading import read_dataset
from tapetum.inference import files
from tapetum.inference.files import darken_files
from tapetum.inference.outputs import Options
from tapetum.inference.pasting import paste
from tapetum.inference.predictor import Predictor
from tapetum.inference.scoring import evaluate
from tapetum.models.file import save_model
from tapetum.models.kinds import CLASS_NAMES


def predictor(kind, **network):
    return Predictor(tiny_trainer(kind, network=network).model)


def predict_files(model, inputs, out, min_score, overlays=False):
    return files.predict_files(model, inputs, out, Options(min_score, overlay=overlays))


def outputs(folder):
    return sorted(f.relative_to(folder).as_posix() for f in folder.rglob("[!.]*") if f.is_file())


@given(st.integers(0, 10**6))
def test_pasting_equals_bilinear_sampling(seed):
    rng = np.random.default_rng(seed)
    chances, corner = rng.random((28, 28), np.float32), rng.uniform(0, 30, 2)
    box = np.concatenate([corner, np.minimum(corner + rng.uniform(2, 60, 2), (80, 60))])
    x, y = (
        (torch.arange(n) + 0.5 - box[i]) / (box[i + 2] - box[i]) for i, n in enumerate((80, 60))
    )
    grid = torch.stack(torch.meshgrid(x, y, indexing="xy"), -1).float() * 2 - 1
    expected = F.grid_sample(torch.tensor(chances)[None, None], grid[None], align_corners=False)[
        0, 0
    ]
    patch, corner = paste(chances, box, (60, 80))
    wrong = bitmap(Mask.from_patch(patch, *corner, (60, 80))) != (expected >= 0.5).numpy()
    assert ((expected[wrong] - 0.5).abs() < 0.03).all()


@pytest.mark.parametrize("kind", CLASS_NAMES)
@pytest.mark.parametrize("size", [(1, 1), (37, 203)])
def test_results_have_the_pictures_own_size(kind, size):
    scale = {"scale": 0.6} if kind in {"htc", "nightformer"} else {}
    result = predictor(kind, **scale).predict(noise(*size), min_score=0)
    if kind == "htc":
        assert all(each.mask.size == size for each in result.instances)
        assert size == (1, 1) or 0.6 * 203 < max(each.box[2] for each in result.instances) <= 203
    else:
        assert (result.labels if kind == "nightformer" else result.pixels).shape[:2] == size


def test_paths_images_and_arrays_agree(tmp_path):
    enhancer, path = predictor("enhancer"), save(tmp_path / "a.png", noise())
    expected = enhancer.predict(noise()).pixels
    for image in (path, str(path), Image.open(path)):
        assert np.array_equal(enhancer.predict(image).pixels, expected)
    with pytest.raises(UserError, match="uint8"):
        enhancer.predict(noise() / 255)


def test_objects_are_written_as_coco_with_the_users_ids(tmp_path):
    htc = predictor("htc")
    htc.classes = tuple(Category(10 * n, f"class {n}") for n in range(4))
    save(tmp_path / "in/sub/a.png", noise())
    predict_files(htc, [tmp_path / "in"], tmp_path / "out", 0, overlays=True)
    assert outputs(tmp_path / "out") == ["objects.csv", "predictions.json", "sub/a.overlay.jpg"]
    coco = COCO(tmp_path / "out/predictions.json")
    assert coco.imgs[1]["file_name"] == "sub/a.png" and list(coco.cats) == [0, 10, 20, 30]
    best = htc.predict(noise(), 0).instances[0]
    assert (coco.anns[1]["category_id"], coco.anns[1]["score"]) == (10 * best.label, best.score)
    assert np.array_equal(coco.annToMask(coco.anns[1]), bitmap(best.mask))
    predict_files(htc, [tmp_path / "in"], tmp_path / "out", 1, overlays=False)
    assert json.loads((tmp_path / "out/predictions.json").read_text())["annotations"] == []


def test_classes_are_written_as_a_palette_picture_of_the_users_values(tmp_path):
    model = predictor("nightformer")
    model.classes = tuple(Category(n + 20, str(n)) for n in range(7))
    predict_files(model, [save(tmp_path / "a.jpg", noise())], tmp_path / "out", 0, overlays=False)
    image = Image.open(tmp_path / "out/a.png")
    for name, mask in model.predict(tmp_path / "a.jpg").to_masks().items():
        assert np.array_equal(mask, np.array(image) == int(name) + 20)
    assert image.mode == "P" and np.array_equal(
        image, model.predict(tmp_path / "a.jpg").labels + 20
    )


def test_no_two_inputs_share_an_output(tmp_path):
    files = [
        save(tmp_path / name, noise()) for name in ("x/a.jpg", "x/a.png", "y/a.png", "y/b.1.png")
    ]
    expected = ["x/a.jpg.png", "x/a.png.png", "y/a.png", "y/b.1.png"]
    for number, inputs in enumerate([files, [tmp_path / "x", tmp_path / "y", files[0]]]):
        darken_files(inputs, tmp_path / f"out{number}", 2)
        assert outputs(tmp_path / f"out{number}") == expected


def test_inputs_are_never_overwritten_nor_outputs_read_again(tmp_path):
    save(tmp_path / "a.png", noise())
    with pytest.raises(UserError, match="among the inputs"):
        darken_files([tmp_path], tmp_path, 2)
    for _ in range(2):
        darken_files([tmp_path], tmp_path / "out", 2)
    assert outputs(tmp_path) == ["a.png", "out/a.png"]


def test_a_corrupt_file_is_named_and_the_others_are_done(tmp_path):
    save(tmp_path / "in/b.png", noise())
    (tmp_path / "in/a.png").write_text("broken")
    outcome = darken_files([tmp_path / "in"], tmp_path / "out", 2)
    assert outputs(tmp_path / "out") == ["b.png"] and "a.png" in outcome.failures[0]


def test_the_detection_cap_rises_to_the_fullest_picture():
    dataset = scenes("instances").map(lambda s: replace(s, instances=s.instances[:1] * 25))
    assert evaluate(predictor("htc", detections=5), dataset)["max_detections"] == 25


@pytest.mark.parametrize(
    ("kind", "name"),
    [("nightformer", "a.png"), ("htc", "predictions.json"), ("htc", "a.overlay.jpg")],
)
def test_only_our_own_results_are_replaced(tmp_path, kind, name):
    model, inputs = predictor(kind), [save(tmp_path / "images/a.jpg", noise())]
    for least in (0.1, 0):
        assert not predict_files(model, inputs, tmp_path / "out", least, overlays=True).failures
    corrected = (tmp_path / "out" / name).read_bytes() + b" "
    (tmp_path / "out" / name).write_bytes(corrected)
    try:
        (message,) = predict_files(model, inputs, tmp_path / "out", 0, overlays=True).failures
    except UserError as error:
        message = str(error)
    assert name in message and (tmp_path / "out" / name).read_bytes() == corrected


def test_an_interrupted_run_keeps_its_results_and_goes_on(tmp_path, monkeypatch):
    model, folders = predictor("htc"), [tmp_path / "in"]
    for seed in range(3):
        save(tmp_path / f"in/{seed}.png", noise(seed=seed))
    predict_files(model, folders, tmp_path / "whole", 0)
    write = files.Outputs.of_result

    def interrupted(self, job, result):
        if job.name == "2.png":
            raise KeyboardInterrupt
        return write(self, job, result)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(files.Outputs, "of_result", interrupted)
        predict_files(model, folders, tmp_path / "out", 0)
    assert len(COCO(tmp_path / "out/predictions.json").imgs) == 2
    assert predict_files(model, folders, tmp_path / "out", 0).earlier == 2
    whole, resumed = (COCO(tmp_path / name / "predictions.json") for name in ("whole", "out"))
    assert whole.imgs == resumed.imgs and len(whole.anns) == len(resumed.anns)

    save(tmp_path / "in/0.png", noise(seed=9))
    assert predict_files(model, folders, tmp_path / "out", 0).earlier == 2
    assert predict_files(predictor("htc", scale=0.9), folders, tmp_path / "out", 0).earlier == 0


def test_predictions_read_back_as_a_dataset(tmp_path):
    model, picture = predictor("htc"), save(tmp_path / "far/away/a.png", noise())
    predict_files(model, [picture], tmp_path / "some/out", 0, overlays=True)
    for path in (tmp_path / "some/out", tmp_path / "some/out/predictions.json"):
        (sample,) = read_dataset(path, "instances").train
        assert [x.mask for x in sample.instances] == [
            x.mask for x in model.predict(picture, 0).instances
        ]
        assert np.array_equal(sample.picture.pixels(), noise())


def test_the_spreadsheet_has_each_photos_place_and_no_formula(tmp_path):
    model, exif = predictor("htc"), Image.Exif()
    model.classes = tuple(Category(n, f"@class {n}") for n in range(4))
    exif.get_ifd(0x8825).update(
        {1: "S", 2: (33.0, 52.0, 12.0), 3: "W", 4: (70.0, 30.0, 0.0), 6: 512.0}
    )
    exif.get_ifd(0x8769)[0x9003] = "2026:03:01 23:15:00"
    predict_files(model, [save(tmp_path / "in/=1+1.jpg", noise(), exif=exif)], tmp_path / "out", 0)
    with (tmp_path / "out/objects.csv").open(encoding="utf-8-sig") as file:
        row = next(csv.DictReader(file))
    assert row["file"] == "'=1+1.jpg" and row["class"].startswith("'@class")
    place = [row[key] for key in ("longitude", "latitude", "altitude", "time")]
    assert place == ["-70.5", "-33.87", "512.0", "2026-03-01 23:15:00"]


@pytest.mark.parametrize("kind", ["htc", "nightformer", "enhancer"])
def test_a_list_gives_results_that_draw_and_save_themselves(tmp_path, kind):
    model, pictures = predictor(kind), [noise(), noise(seed=1), Image.fromarray(noise(33, 50))]
    for picture, result in zip(pictures, model.predict(pictures, 0), strict=True):
        drawn, alone = np.array(result.draw(), int), np.array(model.predict(picture, 0).draw())
        assert abs(drawn - alone).mean() < 3 and drawn.shape == np.shape(picture)
        assert np.array_equal(Image.open(BytesIO(result._repr_png_())), drawn)
    result.save(tmp_path / "a.jpg")
    assert Image.open(tmp_path / "a.jpg").size == (50, 33)
    with pytest.raises(UserError, match=r"Use .*\.png"):
        result.save(tmp_path / "a.gif")


def test_python_imports_no_pipeline_library(tmp_path):
    save_model(predictor("htc").model, tmp_path / "it.safetensors")
    program = """
import sys, numpy, tapetum
tapetum.load("it.safetensors").predict(numpy.zeros((40, 40, 3), "uint8")).draw()
print({"kedro", "dvc", "mlflow", "tapetum"} & set(sys.modules))"""
    assert run(tmp_path, sys.executable, "-c", program).stdout == "{'tapetum'}\n"


@pytest.mark.parametrize("kind", ["htc", "enhancer"])
def test_the_results_of_other_inputs_are_not_lost(tmp_path, kind):
    model, out = predictor(kind), tmp_path / "out"
    predict_files(model, [save(tmp_path / "monday/DJI_1.png", noise())], out, 0)
    before = {file.read_bytes() for file in out.glob("[!.]*")}
    outcome = predict_files(model, [save(tmp_path / "friday/DJI_1.png", noise(seed=1))], out, 0)
    assert before <= {file.read_bytes() for file in out.iterdir()}
    assert "predictions.json.1" in str(outcome.notes) or "monday" in outcome.failures[0]


def test_files_of_other_kinds_are_counted(tmp_path):
    save(tmp_path / "in/a.png", noise()).with_name("b.HEIC").write_text("a phone's")
    assert "skipped, as .heic" in str(darken_files([tmp_path / "in"], tmp_path / "out", 1).notes)
