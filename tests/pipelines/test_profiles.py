"""The papers' profiles, from download to tables, on miniatures. Only sizes and steps differ."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml
from miniatures import hosting, take_manual_steps
from PIL import Image
from support import commit, edit, run, stages_run

from tapetum.workflow.validation import merge
from tapetum.workflow.workspace import KEDRO_PROJECT

CHECKOUT = Path(__file__).parents[2]
NARROW = {"pretrained": False, "options": {"channels": [8, 8, 8, 8], "stem_width": 8}}
RESNET = {"name": "resnet10t", **NARROW}
SWIN = {"pretrained": False, "options": {"embed_dim": 8, "depths": [1] * 4, "num_heads": [1] * 4}}
SMALLER = {
    "cyclegan": {
        "network": {"generator_width": 2, "blocks": 1, "discriminator_width": 2},
        "augmentation": {"crop": [48, 48]},
    },
    "enhancer": {"network": {"width": 2}},
    "htc": {"network": {"backbone": RESNET, "width": 4, "box_width": 8, "fit": [64, 107]}},
    "nightformer": {
        "network": {"texture_encoder": RESNET, "width": 8, "heads": 1, "fit": [32, 64]},
        "augmentation": {"crop": [64, 64]},
    },
}


def shrink(parameters):
    for name, model in parameters["models"].items():
        changes = SMALLER[model["kind"]] | {"training": {"steps": 2, "batch": 2}}
        if model["kind"] == "nightformer":
            is_swin = "swin" in model.get("network", {}).get("backbone", {}).get("name", "")
            network = {"backbone": SWIN if is_swin else RESNET, "loss_points": 64}
            changes = merge(changes, {"network": network})
        elif model["kind"] == "htc" and model.get("augmentation", {}).get("crop", True):
            changes |= {"augmentation": {"crop": [64, 64]}}
        parameters["models"][name] = merge(model, changes)


@pytest.fixture
def checkout(tmp_path):
    shutil.copytree(CHECKOUT / "conf", tmp_path / "conf", ignore=shutil.ignore_patterns("local"))
    shutil.copy(CHECKOUT / ".gitignore", tmp_path)
    for profile in ("paper", "ablations", "best", "trial"):
        edit(tmp_path / "conf" / profile / "parameters.yml", shrink)
    run(tmp_path, "git", "init")
    run(tmp_path, "dvc", "init")
    run(tmp_path, "tapetum", "sync")
    commit(tmp_path)
    return tmp_path


@pytest.fixture
def host(checkout):
    with hosting(checkout) as server:
        yield server


def table(checkout, profile, name):
    return pd.read_csv(checkout / f"reports/{profile}/tables/{name}.csv", index_col=[0, 1])


def test_the_whole_paper_stops_at_once_for_what_only_the_user_can_do(checkout, host):
    result = run(checkout, "dvc", "repro", "pipelines/paper/dvc.yaml", succeeds=False)
    assert stages_run(result.stdout) == ["resolve"] and not host.requests
    assert all(
        f"\n  {name}: get " in result.stderr for name in ("bdd100k", "cityscapes", "nightcity")
    )


def test_a_bad_download_stops_the_run_before_any_training(checkout, host):
    take_manual_steps(checkout)
    host.faults["nightcity-fine.zip"] = ["page"]
    result = run(checkout, "dvc", "repro", "pipelines/paper/dvc.yaml:table_night", succeeds=False)
    assert stages_run(result.stdout) == ["resolve"] and "sent a web page" in result.stderr


def test_one_model_needs_only_its_own_data_and_the_rest_shows_as_missing(checkout, host):
    parameters, target = (
        checkout / "conf/paper/parameters.yml",
        "pipelines/paper/dvc.yaml:evaluate_",
    )
    edit(parameters, lambda p: p["models"]["r101_fine"].update(seeds=[0, 7]))
    run(checkout, "tapetum", "sync")
    run(checkout, "dvc", "repro", f"{target}r101_fine", f"{target}r101_fine_seed7")
    assert host.requests == [("nightcity-fine.zip", 0)]

    assert (
        "models:/tapetum-paper-r101_fine/1"
        in run(checkout, "tapetum", "report", "--profile", "paper").stdout
    )
    night, names = table(checkout, "paper", "night"), ("r101_fine", "r101_fine_seed7")
    scores = [json.loads((checkout / f"reports/paper/{n}.json").read_text())["miou"] for n in names]
    cell = night.loc["NightFormer, ResNet-101", "N2"]
    assert (cell.seeds, cell.published, night.ours.count()) == (2, 62.8, 1)
    assert cell.ours == pytest.approx(50 * sum(scores), abs=1e-3)
    assert (checkout / "reports/paper/tables/night.md").read_text().count("| missing ") == 11

    run(checkout, "dvc", "remote", "add", "--default", "team", checkout / "data/remote")
    run(checkout, "dvc", "push", "pipelines/paper/dvc.yaml")
    pushed = {file.read_bytes() for file in (checkout / "data/remote").rglob("*") if file.is_file()}
    assert pushed and host.files["nightcity-fine.zip"] not in pushed

    edit(parameters, lambda p: p["models"]["r101_fine"]["training"].update(steps=3))
    run(checkout, "tapetum", "report", "--profile", "paper")
    assert table(checkout, "paper", "night").ours.count() == 0


def assert_whole_tables(checkout, profile):
    parameters = yaml.safe_load((checkout / f"conf/{profile}/parameters.yml").read_text())
    for name, entry in parameters.get("tables", {}).items():
        cells = table(checkout, profile, name)
        assert (cells.seeds == 1).sum() == len(entry["results"]) * len(entry["scores"])
        markdown = (checkout / f"reports/{profile}/tables/{name}.md").read_text()
        assert " missing " not in markdown
        assert ("derived split, since" in markdown) == (name in {"night", "ablations"})
    assert not list((checkout / "data/.scratch").glob("*/*/*"))  # `check` may run last


@pytest.mark.slow
def test_dvc_runs_the_paper_to_its_tables(checkout, host):
    take_manual_steps(checkout)
    host.faults["NightCity-images.zip"] = ["drop"]
    run(checkout, "dvc", "repro", "pipelines/paper/dvc.yaml")
    assert_whole_tables(checkout, "paper")
    texts = [checkout / "pipelines/paper/dvc.lock", *checkout.glob("mlflow/*.db")]
    assert not any(
        b"hush" in f.read_bytes() for f in [*texts, *checkout.rglob("reports/**/*.json")]
    )

    host.requests.clear()
    again = stages_run(run(checkout, "dvc", "repro", "pipelines/paper/dvc.yaml").stdout)
    assert all(name.startswith(("resolve", "fetch_", "publish")) for name in again)
    assert not host.requests


@pytest.mark.slow
@pytest.mark.parametrize(("profile", "figures"), [("ablations", 5), ("best", 0), ("trial", 2)])
def test_kedro_runs_each_other_profile_to_its_tables(profile, figures, checkout, host):
    """In one process, which spares starting a hundred stages."""
    take_manual_steps(checkout)
    (checkout / "pyproject.toml").write_text(KEDRO_PROJECT)
    run(checkout, "kedro", "run", "--pipelines", profile)
    assert_whole_tables(checkout, profile)
    assert not list((checkout / "data/.scratch").glob("*/*"))
    drawn = checkout.glob(f"reports/{profile}/figures/*")
    assert sum(Image.open(file).width > 500 for file in drawn) == figures
