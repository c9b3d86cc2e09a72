"""Kill `dvc repro` at random moments, again and again, and compare with an unbroken run.

    python benchmarks/kills.py FOLDER [--kills 60]

Each kill is a SIGKILL of DVC and its stage, at a moment drawn evenly from the time that the stage
and its recording took in the unbroken run. Each stage is due one. The trainings share the rest,
and draw from the first 60% of their time, so that they last through them.
"""

import argparse
import os
import random
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import chdir, suppress
from pathlib import Path

from mlflow import MlflowClient
from tapetum.commands.pipeline import sync_profiles
from tapetum.core.files import file_digest
from tapetum.workflow import workspace

SCENES = {"train": 40, "val": 8}
MODELS = {
    "darkener": {"kind": "cyclegan", "train_on": {"aerial": 1}, "night": "night"},
    "enhancer": {"kind": "enhancer", "train_on": {"night": 1, "dark": 1}, "score_on": ["aerial"]},
    "htc": {
        "kind": "htc",
        "train_on": {"aerial": 1, "dark": 1},
        "enhancer": "enhancer",
        "score_on": ["aerial"],
    },
    "nightformer": {"kind": "nightformer", "train_on": {"street": 1}, "score_on": ["street"]},
}
STEPS = {"darkener": 250, "enhancer": 800, "htc": 100, "nightformer": 150}
PARAMETERS = {
    "size": "tiny",
    "stops": [0, 4],
    "datasets": {
        "aerial": {"kind": "instances", "generate": SCENES},
        "street": {"kind": "masks", "generate": SCENES},
        "night": {"kind": "photos", "generate": SCENES},
        "dark": {"kind": "instances", "darken": "aerial", "darkener": "darkener"},
    },
    "models": {
        name: model | {"training": {"steps": STEPS[name]}} for name, model in MODELS.items()
    },
}
# Saving every second or so, in place of every thirty, puts many kills inside a save.
EAGER = """\
import sys
if "stage" in sys.argv and sys.argv[-1].startswith("train_"):
    from tapetum.training import checkpoint
    checkpoint.LEAST_SECONDS, checkpoint.MOST_COST = 0.5, 0.2
"""


def repro(folder, delay_for=lambda stage: None):
    """When each stage began, and whether the run was killed, `delay_for` a stage into it."""
    process = subprocess.Popen(
        ["dvc", "repro"],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )

    def kill():
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)

    began, lines, is_armed = {}, [], False
    for line in process.stdout:
        lines.append(line)
        if stage := re.match("Running stage '(.*)'", line):
            began[stage[1]] = time.monotonic()
            if not is_armed and (delay := delay_for(stage[1])) is not None:
                is_armed = True
                threading.Timer(delay, kill).start()
    if process.wait() > 0:
        sys.exit("".join(["The run failed by itself:\n", *lines]))
    return began, process.returncode < 0


def results(folder):
    files = [*folder.glob("data/default/models/*"), *folder.glob("reports/default/*/*.csv")]
    files += [folder / f"reports/default/{name}.json" for name in list(MODELS)[1:]]
    client = MlflowClient(f"sqlite:///{folder}/mlflow/mlflow.db")
    runs = {
        (
            run.data.tags["model"],
            run.info.status,
            len(client.get_metric_history(run.info.run_id, "train/loss")),
        )
        for run in client.search_runs(["1"])
    }
    counts = len(client.search_runs(["1"])), len(client.search_model_versions())
    return {file.relative_to(folder): file_digest(file) for file in files}, runs, counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=lambda text: Path(text).absolute())
    parser.add_argument("--kills", type=int, default=60)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    home, rng = options.folder, random.Random(options.seed)
    workspace.check_free(home)
    workspace.write_workspace(home / "fresh", PARAMETERS, {})
    with chdir(home / "fresh"):
        sync_profiles()
    workspace.commit(home / "fresh", "Start")
    (home / "sitecustomize.py").write_text(EAGER)
    paths = [str(home), *filter(None, [os.environ.get("PYTHONPATH")])]
    os.environ.update(PYTHONPATH=os.pathsep.join(paths), TAPETUM_DEVICE="cpu", PYTHONUNBUFFERED="1")

    unbroken = shutil.copytree(home / "fresh", home / "unbroken")
    began, _ = repro(unbroken)
    ends = [*list(began.values())[1:], time.monotonic()]
    lengths = {stage: end - began[stage] for stage, end in zip(began, ends, strict=True)}
    trainings = [stage for stage in lengths if stage.startswith("train_")]
    quota = Counter([*lengths, *(trainings * options.kills)[: options.kills - len(lengths)]])
    killed, owed = Counter(), 0

    def delay_for(stage):
        """Kills that a stage was too quick for go to the next."""
        nonlocal owed
        is_first_sight = stage in quota
        owed += quota.pop(stage, 0)
        if not owed or (stage == "resolve" and not is_first_sight):
            return None
        owed -= 1
        return rng.uniform(0, lengths[stage] * (0.6 if stage in trainings else 1))

    broken = shutil.copytree(home / "fresh", home / "broken")
    while (run := repro(broken, delay_for))[1]:
        killed[list(run[0])[-1]] += 1
    print(f"{killed.total()} kills:", ", ".join(f"{stage} {n}" for stage, n in killed.items()))
    if results(broken) != results(unbroken):
        sys.exit("The results differ from the unbroken run's.")
    print("The models, curves, scores and MLflow's runs are those of the unbroken run.")


if __name__ == "__main__":
    main()
