"""Signals, kills, a full disk and a second command, through the real DVC."""

import os
import resource
import shutil
import signal
import subprocess
from contextlib import chdir
from dataclasses import replace

import pytest
from support import edit, run, scenes, street_workspace, tiny_trainer, wait_for

from mlflow import MlflowClient
from tapetum.core.errors import UserError
from tapetum.core.interruption import Interrupted
from tapetum.data.writing import write_dataset
from tapetum.inference.predictor import Predictor
from tapetum.pipelines.nodes.darken import darken
from tapetum.workflow.store import local_uri

MODEL, STEPS = "data/default/models/it.safetensors", 100


def runs(workspace):
    with chdir(workspace):
        client = MlflowClient(local_uri())
    return client, client.search_runs(["1"])


def start(workspace, **variables):
    """Returns once training is under way, which each new row of its curve in MLflow shows."""

    def logged():
        if not (workspace / "mlflow/mlflow.db").exists():
            return 0
        client, found = runs(workspace)
        return sum(len(client.get_metric_history(r.info.run_id, "train/loss")) for r in found)

    before = logged()
    process = subprocess.Popen(
        ["dvc", "repro", "train_it"],
        cwd=workspace,
        env=os.environ | variables,
        start_new_session=True,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )
    wait_for(lambda: logged() > before or process.poll() is not None)
    assert process.poll() is None, process.stderr.read()
    return process


def stop(process, number):
    os.killpg(process.pid, number)
    errors = process.communicate()[1]
    assert "Traceback" not in errors, errors
    return errors


@pytest.mark.slow
@pytest.mark.parametrize("devices", ["1", "2"])
def test_a_run_that_is_stopped_again_and_again_ends_as_an_unbroken_one(
    devices, tmp_path, monkeypatch
):
    monkeypatch.setenv("TAPETUM_DEVICES", devices)
    monkeypatch.setenv("TAPETUM_DEVICE", "cpu")
    workspace = street_workspace(tmp_path, STEPS)
    unbroken = shutil.copytree(workspace, tmp_path / "unbroken")
    run(unbroken, "dvc", "repro", "train_it")

    assert "Stopped after step" in stop(start(workspace, TAPETUM_WORKERS="1"), signal.SIGTERM)
    assert "Stopped after step" in stop(start(workspace), signal.SIGINT)
    process = start(workspace)
    os.killpg(process.pid, signal.SIGSTOP)
    assert "Another command" in run(workspace, "tapetum", "report", succeeds=False).stderr
    stop(process, signal.SIGKILL)
    run(workspace, "dvc", "repro")

    assert (workspace / MODEL).read_bytes() == (unbroken / MODEL).read_bytes()
    client, (only,) = runs(workspace)
    steps = [each.step for each in client.get_metric_history(only.info.run_id, "train/loss")]
    assert (only.info.status, steps) == ("FINISHED", list(range(1, STEPS + 1)))


def test_a_finished_model_that_dvc_never_recorded_is_not_trained_again(tmp_path):
    workspace = street_workspace(tmp_path, steps=2)
    run(workspace, "dvc", "repro", "prepare_street")
    run(workspace, "tapetum", "stage", "default", "train_it")
    record = (workspace / "data/default/records/it.json").read_text()
    run(workspace, "dvc", "repro", "train_it", "check")
    assert (workspace / "data/default/records/it.json").read_text() == record
    run(workspace, "dvc", "repro", "resolve")
    assert not list(workspace.glob("data/.scratch/*/outputs"))


def test_a_scored_picture_that_is_added_to_another_dataset_stops_the_run(tmp_path):
    changes = {"datasets": {"dusk": {"kind": "masks", "hold_out": 0, "tile": 64}}}
    changes["models"] = {"it": {"score_on": ["street", "dusk"]}}
    workspace = street_workspace(tmp_path, **changes)
    street = scenes("masks", train=7, val=0)
    write_dataset(replace(street, train=street.train[5:]), tmp_path / "dusk")
    edit(workspace / "conf/local/sources.yml", lambda x: x.update(dusk=str(tmp_path / "dusk")))
    run(workspace, "dvc", "repro", "check")
    shutil.rmtree(tmp_path / "street")
    write_dataset(street, tmp_path / "street")
    result = run(workspace, "dvc", "repro", succeeds=False)
    assert "both learned from and scored, in `street` and `dusk`" in " ".join(result.stderr.split())
    assert not (workspace / MODEL).exists()


def test_a_full_disk_spares_the_last_checkpoint(tmp_path):
    tiny_trainer("enhancer", training={"steps": 2}).fit(tmp_path / "checkpoint.pt", len)
    whole, limits = (
        (tmp_path / "checkpoint.pt").read_bytes(),
        resource.getrlimit(resource.RLIMIT_FSIZE),
    )
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(whole) // 2, limits[1]))
    try:
        with pytest.raises(UserError, match="Free some disk space"):
            tiny_trainer("enhancer", training={"steps": 4}).fit(tmp_path / "checkpoint.pt", len)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [whole]


def test_darkening_goes_on_where_it_stopped(tmp_path, monkeypatch):
    dataset, darkener, calls = scenes("masks", train=6), tiny_trainer("cyclegan").model, []
    expected = [Predictor(darkener).dense_output(each.picture.pixels()) for each in dataset.samples]
    relight = Predictor.dense_output

    def counted(self, pixels):
        calls.append(pixels)
        if len(calls) == 3:
            signal.raise_signal(signal.SIGTERM)
        return relight(self, pixels)

    monkeypatch.setattr(Predictor, "dense_output", counted)
    with pytest.raises(Interrupted):
        darken(dataset, darkener, tmp_path, {})
    (tmp_path / "2.png").write_bytes((tmp_path / "2.png").read_bytes()[:-5])  # as a kill leaves it
    dark = darken(dataset, darkener, tmp_path, {})
    assert len(calls) == len(expected) + 1
    assert all((s.picture.pixels() == x).all() for s, x in zip(dark.samples, expected, strict=True))
