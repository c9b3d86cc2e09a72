import socket
from pathlib import Path

import pytest

from tapetum.workflow.job import Job
from tapetum.workflow.store import open_store
from tapetum.workflow.tracking import Run

DESCRIPTION = {"model": "htc", "kind": "htc", "parameters": {"training": {"rate": 0.1}}}
CURVE = [{"step": 1, "loss": 3.0}, {"step": 2, "loss": 2.0}]


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_resumed_training_goes_on_in_its_run():
    first, second = (Job("demo", Path("work"), DESCRIPTION) for _ in range(2))
    with pytest.raises(KeyboardInterrupt), first.running():
        first.log(CURVE[:1])
        raise KeyboardInterrupt
    with second.running():
        second.log(CURVE)
    Run("demo", second.record).log_scores(
        {"by_class": {"a/b (c)?": {"iou": 0.5}, "d": {"iou": None}}}
    )

    client, experiment = open_store("demo")
    (run,) = client.search_runs([experiment])
    assert (run.info.status, run.data.params) == ("FINISHED", {"training.rate": "0.1"})
    assert [each.value for each in client.get_metric_history(run.info.run_id, "train/loss")] == [
        3,
        2,
    ]
    assert run.data.metrics == {"train/loss": 2, "per_class/a_b _c__": 0.5}


def test_a_moved_workspace_keeps_its_artifacts(tmp_path, monkeypatch):
    (tmp_path / "old").mkdir()
    monkeypatch.chdir(tmp_path / "old")
    run = Run("demo", DESCRIPTION | {"id": "a"})
    run.client.log_text(run.id, "kept", "note.txt")
    monkeypatch.chdir((tmp_path / "old").rename(tmp_path / "new"))
    run = Run("demo", DESCRIPTION | {"id": "a"})
    assert [each.path for each in run.client.list_artifacts(run.id)] == ["note.txt"]


def test_a_dead_tracking_server_does_not_stop_training(monkeypatch, capsys):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
        job = Job("demo", Path("work"), DESCRIPTION)
        with job.running():
            job.log(CURVE)
    assert capsys.readouterr().err.count("goes on without MLflow") == 1


def test_a_workspaces_name_may_look_like_a_url(tmp_path, monkeypatch):
    (home := tmp_path / "my%20survey?").mkdir()
    monkeypatch.chdir(home)
    client, experiment = open_store("demo")
    assert client.get_experiment(experiment).name == "tapetum-demo"
    assert list(tmp_path.iterdir()) == [home] and (home / "mlflow/mlflow.db").stat().st_size
