"""A user's story, through the real DVC, Kedro and MLflow. The tests share one trained workspace."""

import json
import re
import shutil
import socket
import subprocess
import time
from contextlib import suppress
from dataclasses import replace
from urllib.error import URLError
from urllib.request import urlopen

import pytest
import support
import torch
from support import commit, run, scenes, stages_run

from mlflow import MlflowClient
from tapetum.data.demo.datasets import generate
from tapetum.data.reading import read_dataset
from tapetum.data.settings import GeneratorSettings
from tapetum.data.writing import write_dataset
from tapetum.models.file import load_model

PARAMETERS = "conf/default/parameters.yml"


def repro(workspace, *arguments):
    """The stages that ran, less those that always do."""
    names = stages_run(run(workspace, "dvc", "repro", *arguments).stdout)
    return {name for name in names if not name.startswith(("resolve", "fetch_", "publish"))}


def runs(workspace, model):
    client = MlflowClient(f"sqlite:///{workspace}/mlflow/mlflow.db")
    experiment = client.get_experiment_by_name("tapetum-default").experiment_id
    return client, client.search_runs([experiment], f"tags.model = '{model}'")


def edit(workspace, change):
    support.edit(workspace / PARAMETERS, change)


def scores(workspace, model):
    return json.loads((workspace / f"reports/default/{model}.json").read_text())


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    home = tmp_path_factory.mktemp("mes données")
    options = []
    for option, kind in {"instances": "instances", "masks": "masks", "night": "photos"}.items():
        write_dataset(scenes(kind), home / option)
        options += [f"--{option}", option]
    output = run(home, "tapetum", "init", "ws", *options, "--size", "tiny", "--minutes", "0.2")
    assert "whole run about" in output.stdout
    edit(home / "ws", lambda parameters: parameters.update(stops=[0, 4]))
    assert len(repro(home / "ws")) == 16
    commit(home / "ws")
    return home / "ws"


@pytest.fixture
def workspace(trained):
    yield trained
    run(trained, "git", "checkout", "--", ".")
    run(trained, "dvc", "checkout", "--force")


def test_a_second_repro_does_nothing_and_logs_nothing(workspace):
    client, (before,) = runs(workspace, "nightformer")
    assert repro(workspace) == set()
    assert len(runs(workspace, "nightformer")[1]) == 1
    assert len(client.get_metric_history(before.info.run_id, "miou")) == 1
    assert run(workspace, "git", "status", "--porcelain").stdout == ""


def test_a_run_holds_curves_scores_pictures_and_upstream_settings(workspace):
    client, (htc,) = runs(workspace, "htc")
    assert htc.data.metrics["mask_ap"] == scores(workspace, "htc")["mask_ap"]
    assert htc.data.params["upstream.train_darkener.network.blocks"] == "2"
    curve = client.get_metric_history(htc.info.run_id, "train/mask_3")
    assert curve[-1].step == int(htc.data.params["training.steps"])
    assert [m.step for m in client.get_metric_history(htc.info.run_id, "mask_ap_by_stops")] == [
        0,
        4,
    ]
    assert {each.path for each in client.list_artifacts(htc.info.run_id)} == {
        "htc.jpg",
        "htc_failures.jpg",
        "model",
        "scores.json",
    }


def test_the_commands_agree_with_the_pipeline(workspace, tmp_path):
    model = "data/default/models/nightformer.safetensors"
    output = run(workspace, "tapetum", "evaluate", model, "../masks", "--stops", "0,4", "--json")
    assert json.loads(output.stdout).items() < scores(workspace, "nightformer").items()
    run(
        workspace,
        "tapetum",
        "unpack",
        "data/default/datasets/instances_dark",
        "--out",
        tmp_path / "d",
    )
    dark, clear = (
        read_dataset(f, "instances") for f in (tmp_path / "d", workspace / "../instances")
    )
    for after, before in zip(dark.samples, clear.samples, strict=True):
        assert after.instances == before.instances
        assert after.picture.pixels().mean() < before.picture.pixels().mean() / 2


def test_an_htc_setting_reruns_htc_and_what_follows(workspace):
    edit(workspace, lambda p: p["models"]["htc"]["network"].update(detections=20))
    assert repro(workspace) == {"train_htc", "evaluate_htc", "report"}
    changes = json.loads(run(workspace, "dvc", "metrics", "diff", "--json").stdout)
    assert list(changes) == ["reports/default/htc.json"]
    assert changes["reports/default/htc.json"]["max_detections"]["new"] == 20
    assert {each.data.params["network.detections"] for each in runs(workspace, "htc")[1]} == {
        "20",
        "100",
    }
    run(workspace, "git", "checkout", "--", PARAMETERS)
    assert repro(workspace) == {"report"}
    assert scores(workspace, "htc")["max_detections"] == 100


def test_a_misspelt_setting_stops_the_first_stage(workspace):
    edit(workspace, lambda p: p["models"]["htc"]["network"].update(widht=8))
    result = run(workspace, "dvc", "repro", succeeds=False)
    assert "Did you mean `width`" in result.stderr and result.stdout.count("Running stage") == 1


def test_a_misspelt_backbone_stops_the_first_stage(workspace):
    edit(workspace, lambda p: p["models"]["htc"]["network"].update(backbone={"name": "resnot18"}))
    result = run(workspace, "dvc", "repro", succeeds=False)
    assert "resnot18" in result.stderr and result.stdout.count("Running stage") == 1


def test_a_new_model_is_not_skipped(workspace):
    edit(workspace, lambda p: p["models"].update(other=dict(p["models"]["nightformer"])))
    assert "Run again" in run(workspace, "dvc", "repro", succeeds=False).stderr
    assert "train_other" in (workspace / "dvc.yaml").read_text()


def test_a_corrupt_picture_stops_the_run_before_any_training(workspace):
    edit(workspace, lambda parameters: parameters.update(seed=1))
    picture = workspace.parent / "night/images/val/val_0001.png"
    whole = picture.read_bytes()
    picture.write_bytes(whole[:500])
    try:
        result = run(workspace, "dvc", "repro", succeeds=False)
    finally:
        picture.write_bytes(whole)
    assert "val_0001.png" in result.stderr and "train_" not in result.stdout


def test_a_clone_pulls_the_results_and_fills_its_own_mlflow(workspace, tmp_path):
    run(tmp_path, "git", "clone", workspace, "clone")
    for folder, verb in {workspace: "push", tmp_path / "clone": "pull"}.items():
        run(folder, "dvc", "remote", "add", "--local", "team", tmp_path / "remote")
        run(folder, "dvc", verb, "--remote", "team")
    assert repro(tmp_path / "clone") == set()
    (found,) = runs(tmp_path / "clone", "nightformer")[1]
    assert found.data.metrics["miou"] == scores(workspace, "nightformer")["miou"]


def test_kedro_runs_a_stage_with_its_own_overrides(workspace):
    run(
        workspace,
        "kedro",
        "run",
        "--pipelines",
        "default.evaluate_enhancer",
        "--params",
        "stops=[3]",
    )
    assert scores(workspace, "enhancer")["stops"] == 3


def test_the_ui_serves_the_runs_on_loopback(workspace):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert "--port" in run(workspace, "tapetum", "ui", "--port", port, succeeds=False).stderr
    run_id, page = runs(workspace, "nightformer")[1][0].info.run_id, b""
    server = subprocess.Popen(["tapetum", "ui", "--port", port], cwd=workspace)
    try:
        deadline = time.monotonic() + 90
        while not page and time.monotonic() < deadline:
            time.sleep(0.5)
            with suppress(URLError):
                page = urlopen(
                    f"http://127.0.0.1:{port}/api/2.0/mlflow/runs/get?run_id={run_id}"
                ).read()
    finally:
        server.terminate()
        server.wait()
    assert json.loads(page)["run"]["info"]["run_name"].startswith("nightformer-")
    with pytest.raises(URLError):
        time.sleep(2)
        urlopen(f"http://127.0.0.1:{port}")


def test_a_new_workspace_fine_tunes_a_model_on_two_datasets_in_archives(workspace, tmp_path):
    renamed = {"first": {"sky": "SKY"}, "second": {"sky": "cloud", "car": "van"}}
    for seed, (name, changes) in enumerate(renamed.items(), 1):
        dataset = generate("masks", GeneratorSettings(2, 1, seed))
        classes = tuple(c._replace(name=changes.get(c.name, c.name)) for c in dataset.classes)
        write_dataset(replace(dataset, classes=classes), tmp_path / name)
        shutil.make_archive(tmp_path / name, "zip", tmp_path / name)
    old = workspace / "data/default/models/nightformer.safetensors"
    given = ["--masks", "first.zip", "--masks", "second.zip", "--from", old, "--size", "tiny"]
    run(tmp_path, "tapetum", "init", "ws", *given)
    edit(
        tmp_path / "ws",
        lambda p: p["models"]["nightformer"].update(training={"steps": 1, "rate": 1e-9}),
    )
    repro(tmp_path / "ws", "train_nightformer")
    old, new = load_model(old), load_model(tmp_path / "ws" / old.relative_to(workspace))
    assert [c.name for c in new.classes] == [
        "SKY",
        *(c.name for c in old.classes[1:]),
        "cloud",
        "van",
    ]
    assert torch.allclose(new.pixel_head.weight[:7], old.pixel_head.weight, atol=1e-6)


def test_the_report_lies_whole_in_one_file(workspace):
    page = (workspace / "reports/default/index.html").read_text()
    assert all(source.startswith("data:") for source in re.findall('src="(.*?)"', page))
    for words in (
        "No real night pictures",
        "instances_dark still hold",
        "small objects",
        "Confusion",
    ):
        assert words in page
