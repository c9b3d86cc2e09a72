"""Submitting and scheduling, on a real Slurm of one node with two make-believe GPUs."""

import json
import os
import re
import shutil
import socket
import subprocess
import tempfile
from contextlib import chdir
from datetime import datetime
from pathlib import Path

import pytest
import yaml
from support import edit, run, scenes, street_workspace, wait_for

import tapetum
from mlflow import MlflowClient
from tapetum.core.errors import UserError
from tapetum.data.writing import write_dataset
from tapetum.pipelines.cluster.scheduling import seconds_to_next
from tapetum.pipelines.cluster.submission import Submission
from tapetum.workflow.cluster.settings import load_cluster
from tapetum.workflow.cluster.slurm import Queued
from tapetum.workflow.store import local_uri

STARTER = Path(__file__).parents[3] / "shared/tools/slurm-local.sh"
PARAMETERS = "conf/default/parameters.yml"
CLUSTER = """\
cpu: {cpus: 1}
gpu: {cpus: 1}
prologue: echo "from the prologue"
on_failure: cat >>../failures
"""


@pytest.fixture(scope="module")
def slurm():
    if not STARTER.exists() or os.geteuid():
        pytest.skip("needs root, and the script beside the checkout that starts Slurm")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        Path(folder).chmod(0o755)  # which munge demands
        for name, value in {
            "LOCAL_DIR": folder,
            "LOCAL_PORT": port,
            "CONF": f"{folder}/slurm.conf",
        }.items():
            patch.setenv(f"SLURM_{name}", str(value))
        subprocess.run(["bash", STARTER, "up"], check=True)
        yield
        subprocess.run(["bash", STARTER, "down"], check=True)


@pytest.fixture
def workspace(slurm, tmp_path):
    folder = street_workspace(tmp_path, workspace="team")
    (folder / "conf/local/cluster.yml").write_text(CLUSTER)
    yield folder
    run(folder, "scancel", "--me")


def queue(columns="%j %T"):
    return run(".", "squeue", "--noheader", f"--format={columns}").stdout.splitlines()


def job_id(stage):
    return next((x.split()[0] for x in queue("%i %j") if x.split()[1].split(".")[1] == stage), None)


def log(workspace, stage):
    file = max(workspace.glob("data/.jobs/default/*/")) / f"{stage}.log"
    return file.read_text() if file.exists() else ""


def client_of(workspace):
    with chdir(workspace):
        return MlflowClient(local_uri(), local_uri())


def set_training(workspace, **settings):
    edit(workspace / PARAMETERS, lambda p: p["models"]["it"]["training"].update(settings))


def is_training(workspace):
    return job_id("train_it") and "Training on" in log(workspace, "train_it")


@pytest.mark.slow
def test_a_schedule_retrains_resumes_and_promotes_only_what_is_better(workspace, tmp_path):
    def tick(during=lambda: None):
        """Bring the waiting tick forward, and see it and its jobs to their end."""
        waiting = job_id("tick")
        subprocess.run(["scontrol", "update", f"JobId={waiting}", "StartTime=now"])
        wait_for(lambda: waiting not in queue("%i"))
        during()
        wait_for(lambda: len(queue()) == 1, 600)

    def versions():
        found = client_of(workspace).get_registered_model("team-default-it")
        return int(found.latest_versions[0].version), int(found.aliases["champion"])

    def split():
        return json.loads((workspace / "reports/default/splits/street.json").read_text())

    def commits():
        assert run(workspace, "git", "status", "--porcelain").stdout == ""
        return len(run(workspace, "git", "log", "--oneline").stdout.splitlines())

    set_training(workspace, steps=3)
    run(workspace, "tapetum", "schedule", "0 3 1 1 *")
    tick()
    assert (versions(), commits()) == ((1, 1), 2)
    assert re.search(
        r"next tick \d+-01-01T0[23]:", run(workspace, "tapetum", "schedule", "--list").stdout
    )

    tick()
    assert (versions(), commits()) == ((1, 1), 2)
    assert len(list(workspace.glob("data/.jobs/default/*/submission.json"))) == 1

    def warn_of_the_time_limit():
        wait_for(lambda: is_training(workspace), 300)
        run(workspace, "scancel", "--signal=TERM", job_id("train_it"))
        write_dataset(scenes("masks", train=16, val=0), tmp_path / "street")  # for a later tick

    before = split()
    write_dataset(scenes("masks", train=15, val=0), tmp_path / "street")
    set_training(workspace, steps=150)
    tick(warn_of_the_time_limit)
    trained = log(workspace, "train_it")
    assert "Stopped after step" in trained and trained.count("from the prologue") == 2
    assert (versions(), commits()) == ((2, 2), 3)
    assert all(set(before[side]) < set(split()[side]) for side in ("train", "val"))
    assert len(client_of(workspace).search_runs(["1"])) == 2

    set_training(workspace, rat=1)
    tick()
    assert "Did you mean `rate`" in (tmp_path / "failures").read_text()

    run(workspace, "git", "checkout", PARAMETERS)
    set_training(workspace, steps=2, rate=1e-9)
    tick()
    assert versions() == (3, 2) and "not promoted" in log(workspace, "finish")

    run(workspace, "tapetum", "schedule", "--cancel")
    wait_for(lambda: not queue())


@pytest.mark.slow
def test_queued_jobs_keep_their_code_and_settings(workspace, tmp_path, monkeypatch):
    package = shutil.copytree(Path(tapetum.__file__).parent, tmp_path / "code/tapetum")
    monkeypatch.setenv("PYTHONPATH", str(package.parent))
    with (workspace / "conf/local/cluster.yml").open("a") as file:
        file.write(
            "stages: {train_it: {gpus: 2}, 'prepare_*': {gpus: 1, options: [--begin=now+1day]}}\n"
        )
        file.write("container: env CONTAINED=1\n")
    set_training(workspace, steps=4, rate=0.002)
    assert (
        "train_it (24 h, 2 GPU): it has never run"
        in run(workspace, "tapetum", "submit", "--dry-run").stdout
    )
    assert not queue()

    run(workspace, "tapetum", "submit")
    asks = dict(line.removeprefix("default.").split() for line in queue("%j %b"))
    assert {name: gres[-5:] for name, gres in asks.items() if "gpu" in gres} == {
        "train_it": "gpu:2",
        "evaluate_it": "gpu:1",
    }
    assert "queued already" in run(workspace, "tapetum", "submit", succeeds=False).stderr
    loop = package / "training/loop.py"
    code = loop.read_text()
    loop.write_text(f"{code}\nraise SystemExit('edited')\n")
    set_training(workspace, rate=0.5)
    run(workspace, "scontrol", "update", f"JobId={job_id('prepare_street')}", "StartTime=now")
    wait_for(lambda: not queue(), 600)

    (only,) = client_of(workspace).search_runs(["1"])
    assert only.data.params["training.rate"] == "0.002" and "miou" in only.data.metrics
    recorded = yaml.safe_load((workspace / "dvc.lock").read_text())["stages"]
    assert "prepare_street" in recorded and "train_it" not in recorded

    loop.write_text(code)
    set_training(workspace, rate=0.002)
    output = run(workspace, "tapetum", "submit").stdout
    assert "Recorded train_it" in output and "Nothing is stale" in output
    set_training(workspace, rate=0.003)
    reasons = run(workspace, "tapetum", "submit", "--dry-run").stdout
    assert "GPU): changed: training.rate" in reasons and "GPU): it follows train_it" in reasons


@pytest.mark.slow
def test_pre_emption_cancelling_and_failure(workspace, tmp_path):
    unfetched = {"kind": "masks", "public": "acdc_night"}  # which these targets do not need
    edit(workspace / PARAMETERS, lambda p: p["datasets"].update(other=unfetched))
    set_training(workspace, steps=100_000)
    run(workspace, "tapetum", "submit", "evaluate_*")
    wait_for(lambda: is_training(workspace), 300)
    run(workspace, "scontrol", "requeue", job_id("train_it"))  # as Slurm pre-empts
    wait_for(lambda: log(workspace, "train_it").count("from the prologue") == 2)
    assert "Stopped after step" in log(workspace, "train_it")
    assert re.search(
        r"train_it +\d+ +running", run(workspace, "tapetum", "submit", "--status").stdout
    )
    run(workspace, "tapetum", "submit", "--cancel")
    wait_for(lambda: not queue())

    set_training(workspace, steps=9, rate=1e30, clip=None)
    run(workspace, "tapetum", "submit", "evaluate_it")
    wait_for(lambda: not queue(), 300)
    status = run(workspace, "tapetum", "submit", "--status").stdout
    (named,) = re.findall(r"train_it +\d+ +failed or cancelled: see (\S+)", status)
    assert "is not finite at step" in (workspace / named).read_text()
    assert re.search(r"evaluate_it +\d+ +not run", status)
    assert named in (tmp_path / "failures").read_text()


def test_intervals_and_cron_expressions():
    saturday = datetime(2027, 1, 2, 12)
    waits = [seconds_to_next(when, saturday) for when in ("90m", "7d", "0 3 * * MON")]
    assert waits == [5400, 604_800, 39 * 3600]
    for wrong in ("weekly", "0 3 30 2 *", "0h", "1d; reboot"):
        with pytest.raises(UserError, match="neither an interval"):
            seconds_to_next(wrong, saturday)


def test_a_wrong_resource_is_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("conf/local").mkdir(parents=True)
    Path("conf/local/cluster.yml").write_text("stages: {'train_*': {gpu: 2}}")
    with pytest.raises(UserError, match=r"cluster.yml: `stages.train_\*.gpu` .* `gpus`"):
        load_cluster("default")


def test_a_job_over_a_limit_is_stuck_and_one_that_waits_its_turn_is_not():
    stuck = ["QOSMaxWallDurationPerJobLimit", "AssocMaxCpuPerJobLimit", "JobHeldAdmin"]
    for reason in [*stuck, "Priority", "QOSMaxJobsPerUserLimit", "AssocGrpGRES"]:
        assert Queued("", "PENDING", reason, "").is_stuck == (reason in stuck)


def test_a_strangers_job_with_a_reused_id_is_not_ours():
    submission = Submission("default", "old", jobs={"train_it": "7", "finish": "8"})
    queue = {job: Queued(name, "", "", "") for job, name in [("7", "md"), ("8", "default.finish")]}
    assert list(submission.queued(queue)) == ["finish"]
