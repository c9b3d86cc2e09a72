"""A team's MLflow server, with a password, and ticks as cron would run them."""

import json
import os
import signal
import socket
import subprocess
from contextlib import closing, contextmanager

import pytest
from support import edit, run, stages_run, street_workspace, wait_for

from mlflow import MlflowClient

pytestmark = pytest.mark.slow
PASSWORD = "a password of the team's"


@contextmanager
def serving(folder, port):
    (folder / "auth.ini").write_text(
        f"[mlflow]\ndefault_permission = READ\ndatabase_uri = sqlite:///{folder}/auth.db\n"
        f"admin_username = team\nadmin_password = {PASSWORD}\n"
    )
    variables = {
        "MLFLOW_AUTH_CONFIG_PATH": str(folder / "auth.ini"),
        "MLFLOW_FLASK_SERVER_SECRET_KEY": "secret",
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    }
    command = [
        "mlflow",
        "server",
        "--app-name",
        "basic-auth",
        "--workers",
        "1",
        "--port",
        str(port),
    ]
    command += ["--host", "127.0.0.1", "--backend-store-uri", f"sqlite:///{folder}/server.db"]
    server = subprocess.Popen(
        command, cwd=folder, env=os.environ | variables, start_new_session=True
    )

    def is_up():
        assert server.poll() is None
        with closing(socket.socket()) as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        wait_for(is_up)
        yield
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def test_a_tick_outlasts_a_dead_server_and_the_next_catches_up(tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    uri = f"http://127.0.0.1:{port}"
    for name, value in {"URI": uri, "USERNAME": "team", "PASSWORD": PASSWORD}.items():
        monkeypatch.setenv(f"MLFLOW_TRACKING_{name}", value)
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    workspace = street_workspace(tmp_path, workspace="survey")
    (workspace / "conf/local/cluster.yml").write_text("on_failure: cat >>../failures\n")
    run(workspace, "dvc", "remote", "add", "--local", "--default", "team", tmp_path / "remote")
    (workspace / "notes.txt").write_text("the user's own")

    assert "results are safe" in run(workspace, "tapetum", "tick", succeeds=False).stderr
    assert "MLflow failed" in (tmp_path / "failures").read_text()
    assert run(workspace, "git", "status", "--porcelain").stdout == "?? notes.txt\n"

    with serving(tmp_path, port):
        output = run(workspace, "tapetum", "tick").stdout
        assert not stages_run(output)
        assert "models:/survey-default-it/1 is promoted" in output
        assert len(run(workspace, "git", "log", "--oneline").stdout.splitlines()) == 2

        run(tmp_path, "git", "clone", workspace, "clone")
        run(tmp_path / "clone", "dvc", "remote", "add", "--default", "team", tmp_path / "remote")
        run(tmp_path / "clone", "dvc", "pull")
        pulled = run(tmp_path / "clone", "dvc", "repro").stdout
        assert stages_run(pulled) == ["resolve", "fetch_street", "publish"]

        client = MlflowClient(uri, uri)
        (version,) = client.search_model_versions()
        scores = json.loads((workspace / "reports/default/it.json").read_text())
        assert float(version.tags["miou"]) == scores["miou"]
        assert {"data_version", "code_version"} < set(version.tags)
        assert len(client.get_metric_history(version.run_id, "train/loss")) == 20

        predict = ["tapetum", "predict", "models:/survey-default-it@champion", "street/images"]
        run(tmp_path, *predict, "--out", "found")
        assert len(list(tmp_path.glob("found/train/*.png"))) == 5
        monkeypatch.setenv("MLFLOW_TRACKING_PASSWORD", "wrong")
        assert "401" in run(tmp_path, *predict, "--out", "other", succeeds=False).stderr

    edit(workspace / "conf/default/parameters.yml", lambda p: p.update(sead=1))
    run(workspace, "tapetum", "tick", succeeds=False)
    assert "`sead` is not a setting" in (tmp_path / "failures").read_text()
