"""Downloads from a host on loopback that misbehaves, and the user's own copies."""

import os
import zipfile
from pathlib import Path

import miniatures
import pytest
from miniatures import ACCOUNT, archive, contents, hosting, take_manual_steps

from tapetum.core.errors import UserError
from tapetum.data.archives import unpack
from tapetum.data.public import download
from tapetum.data.public.catalogue import catalogue
from tapetum.workflow.downloads import obtain, refuse_manual_steps

LOL, LABELS = "LOLdataset.zip", "annotations.json"


@pytest.fixture(autouse=True)
def host(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with hosting(tmp_path) as server:
        yield server


def list_own(**paths):
    lines = (f"{name}: {path}\n" for name, path in paths.items())
    Path("conf/local/sources.yml").write_text("".join(lines))


def enlarge_lol(host):
    host.files[LOL] = archive(LOL, contents()[LOL] | {"notes.txt": os.urandom(3_000_000)})


def test_a_dropped_connection_goes_on_where_it_stopped(host):
    enlarge_lol(host)
    host.faults[LOL] = ["drop"]
    obtain("lol")
    assert Path("data/raw/lol", LOL).read_bytes() == host.files[LOL]
    assert host.requests[-1][1] > 1_000_000


def test_a_later_run_resumes_too_and_a_third_asks_for_nothing(host, monkeypatch):
    enlarge_lol(host)
    monkeypatch.setattr(download, "RETRIES", 0)
    host.faults[LOL] = ["drop"]
    with pytest.raises(UserError, match=r"Cannot download LOLdataset.zip .*daooshee"):
        obtain("lol")
    files = obtain("lol")
    assert host.requests[-1][1] > 1_000_000
    host.requests.clear()
    Path("data/raw/lol", LOL).unlink()  # to save space
    assert obtain("lol") == files and not host.requests


def test_a_web_page_is_not_taken_for_the_file(host):
    host.faults[LOL] = ["page"]
    with pytest.raises(UserError, match=r"sent a web page.*save it as data/raw/lol/LOLdataset.zip"):
        obtain("lol")
    assert len(obtain("lol")) == 6


def test_a_damaged_file_is_set_aside(host):
    host.faults[LABELS] = ["damage"]
    with pytest.raises(UserError, match=r"annotations.json.rejected does not have the checksum"):
        obtain("vhr10")
    assert obtain("vhr10")[LABELS].read_bytes() == host.files[LABELS]
    assert [name for name, _ in host.requests] == ["vhr10_images.zip", LABELS, LABELS]


def test_a_doubtful_checksum_only_warns(host, capsys):
    name = "val_semantic_masks.zip"
    host.files[name] = archive(name, contents()[name] | {"readme.txt": b"repacked"})
    assert f"raw/isaid/{name}/readme.txt" in obtain("isaid")
    assert capsys.readouterr().err.count("does not have the checksum") == 1


def test_cityscapes_logs_in_and_holds_the_file_to_the_sites_checksum(host, monkeypatch, capsys):
    for name, value in ACCOUNT.items():
        monkeypatch.setenv(name, f"{value}?")
    with pytest.raises(UserError, match="login was refused"):
        obtain("cityscapes")
    for name, value in ACCOUNT.items():
        monkeypatch.setenv(name, value)
    host.faults["gtFine_trainvaltest.zip"] = ["wrong checksum"]
    with pytest.raises(UserError, match="does not have the checksum"):
        obtain("cityscapes")
    assert len(obtain("cityscapes")) == 6
    written = b"".join(file.read_bytes() for file in Path().rglob("*") if file.is_file())
    assert b"hush" not in written and "hush" not in str(capsys.readouterr())


def test_a_mirror_of_cityscapes_needs_no_account(host):
    mirrors = Path("conf/local/downloads.yml")
    for number, name in miniatures.PACKAGES.items():
        mirrors.write_text(mirrors.read_text().replace(f"file-handling/?packageID={number}", name))
    assert len(obtain("cityscapes")) == 6


def test_no_error_quotes_a_password(host):
    Path("conf/local/credentials.yml").write_text("CITYSCAPES_PASSWORD: hush: [hush\n")
    with pytest.raises(UserError, match=r"credentials.yml, line 1") as malformed:
        obtain("cityscapes")
    mirrors = Path("conf/local/downloads.yml")
    mirrors.write_text(mirrors.read_text().replace("://", "://someone:hush@"))
    host.faults[LOL] = ["absent"]
    with pytest.raises(UserError, match="404") as refused:
        obtain("lol")
    assert "hush" not in f"{malformed.value} {refused.value}"


def test_all_manual_steps_are_listed_at_once(tmp_path, host):
    with pytest.raises(UserError) as error:
        refuse_manual_steps(catalogue()["sources"])
    for part in (
        "cityscapes-dataset.com/register/, and set CITYSCAPES_USERNAME",
        "bdd-data.berkeley.edu/, and save or link it as data/raw/bdd100k/bdd100k_images_10k.zip",
        "data/raw/nightcity/NightCity-label.zip",
        "data/raw/acdc/gt_trainval.zip",
    ):
        assert part in str(error.value)
    take_manual_steps(tmp_path)
    refuse_manual_steps(catalogue()["sources"])
    assert not host.requests


@pytest.mark.parametrize("form", ["archive", "folder of archives", "folder"])
def test_an_own_copy_is_used_and_left_as_it_is(form, host):
    own = Path("mes données")
    own.mkdir()
    (own / "x.zip").write_bytes(host.files[LOL])
    if form == "folder":
        zipfile.ZipFile(own / "x.zip").extractall(own)
    before = {file: file.stat().st_mtime_ns for file in own.rglob("*")}
    list_own(lol=own / "x.zip" if form == "archive" else own)
    files = obtain("lol")
    assert len(files) == 6 and not host.requests
    assert {file: file.stat().st_mtime_ns for file in own.rglob("*")} == before
    assert all(file.is_relative_to(own) for file in files.values()) == (form == "folder")


def test_an_own_archive_is_unpacked_again_only_when_it_changes():
    list_own(lol="[x.zip]")
    Path("x.zip").write_bytes(archive(LOL, {"a.png": b"1"}))
    (first,) = (file.stat() for file in obtain("lol").values())
    assert [file.stat() for file in obtain("lol").values()] == [first]
    Path("x.zip").write_bytes(archive(LOL, {"b.png": b"22"}))
    assert [file.name for file in obtain("lol").values()] == ["b.png"]


@pytest.mark.parametrize("name", ["a.zip", "a.tar.gz"])
def test_an_archive_cannot_write_outside_its_folder(name, tmp_path):
    escapes = {"../../out.png": b"1", f"{tmp_path}/out.png": b"1", "fine.png": b"1"}
    Path(name).write_bytes(archive(name, escapes))
    try:
        unpack(Path(name), Path("home/folder"))
    except UserError as error:
        assert "Cannot unpack" in str(error)
    assert all(file.is_relative_to("home/folder") for file in Path().rglob("*.png"))


def test_a_cut_archive_is_named():
    Path("a.tar.gz").write_bytes(miniatures.files()["dotav1.0_images_val.tar.gz"][:-200])
    with pytest.raises(UserError, match=r"Cannot unpack a.tar.gz"):
        unpack(Path("a.tar.gz"), Path("folder"))
    assert not Path("folder").exists()
