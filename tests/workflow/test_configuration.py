import shutil
from pathlib import Path

import pytest

from tapetum.core.errors import UserError
from tapetum.models.kinds import CLASS_NAMES
from tapetum.pipelines.dvc_file import dvc_path, sync
from tapetum.pipelines.graph import stages
from tapetum.workflow.configuration import load_profile

CHECKOUT = Path(__file__).parents[2]
FILE = Path("conf/demo/parameters.yml")


@pytest.fixture(autouse=True)
def copy_of_conf(tmp_path, monkeypatch):
    shutil.copytree(CHECKOUT / "conf", tmp_path / "copy [1]/conf")
    monkeypatch.chdir(tmp_path / "copy [1]")


def with_htc(**changes):
    return load_profile("demo", {"models": {"htc": changes}})


@pytest.mark.parametrize("name", ["demo", "paper", "ablations", "best", "trial"])
def test_the_committed_dvc_file_is_current(name):
    assert sync(name, stages(name, load_profile(name)))
    assert dvc_path(name).read_text() == (CHECKOUT / dvc_path(name)).read_text()


@pytest.mark.parametrize("size", ["tiny", "small", "base"])
def test_every_size_of_every_kind_is_valid(size):
    profile = load_profile("demo", {"size": size})
    assert {profile.recipe(name).kind for name in profile.models} == set(CLASS_NAMES)


def test_a_nested_change_keeps_its_siblings_and_a_new_backbone_drops_the_old_options():
    backbone = with_htc(network={"backbone": {"frozen_stages": 2}}).recipe("htc").network.backbone
    assert (backbone.frozen_stages, backbone.name) == (2, "resnet10t") and backbone.options
    backbone = with_htc(network={"backbone": {"name": "resnet34"}}).recipe("htc").network.backbone
    assert (backbone.options, backbone.pretrained) == ({}, True)


def test_yaml_as_windows_editors_save_it():
    clean = load_profile("demo")
    text = FILE.read_text()
    assert "3.0e-3" in text
    FILE.write_text(text.replace("3.0e-3", "3e-3"), encoding="utf-8-sig", newline="\r\n")
    assert load_profile("demo") == clean


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"network": {"widht": 8}},
            "`models.htc.network.widht` is not a setting. Did you mean `width`",
        ),
        ({"trainig": {}}, "`models.htc.trainig` is not a setting. Did you mean `training`"),
        ({"network": {"backbone": {"nmae": "x"}}}, "backbone.nmae` is not a setting"),
        ({"training": {"steps": 0}}, "`models.htc.training.steps` is 0"),
        ({"training": {"rate": "fast"}}, "`models.htc.training.rate` is 'fast'"),
        ({"network": {"positives": 999}}, "cannot exceed `samples`"),
        ({"kind": "hct"}, "`models.htc.kind` is 'hct'"),
        ({"score_on": ["street"]}, "cannot be `street`. Use one of: aerial, aerial_dark"),
        ({"enhancer": "darkener"}, "cannot be `darkener`. Use one of: enhancer"),
    ],
)
def test_a_wrong_setting_is_named_with_its_file(changes, message):
    with pytest.raises(UserError, match=f"parameters.yml: .*{message}"):
        with_htc(**changes)


@pytest.mark.parametrize("text", ["models: [", "- a list", "size: tiny\nsize: base", "a: ${b}", ""])
def test_broken_yaml_is_named(text):
    FILE.write_text(text)
    with pytest.raises(UserError, match=r"parameters\.yml"):
        load_profile("demo")


def test_a_circle_of_stages_is_refused():
    profile = load_profile("demo", {"models": {"darkener": {"night": "aerial_dark"}}})
    with pytest.raises(UserError, match="darkens itself"):
        sync("demo", stages("demo", profile))


def test_a_darkeners_crop_must_survive_its_strides():
    with pytest.raises(UserError, match="multiples of 4"):
        load_profile("demo", {"models": {"darkener": {"augmentation": {"crop": [50, 50]}}}})
