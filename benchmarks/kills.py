"""Kill `dvc repro` at random moments, again and again, and compare with an unbroken run.

    python benchmarks/kills.py FOLDER [--kills 50]

Each kill is a SIGKILL of DVC and its stage. One in four is drawn from a longer stretch, so that the
run gets on. Whenever a workspace finishes before the kills run out, a fresh one starts.
"""

import argparse
import os
import random
import re
import shutil
import signal
import subprocess
import sys
from collections import Counter
from contextlib import chdir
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
STEPS = {"darkener": 150, "enhancer": 500, "htc": 80, "nightformer": 120}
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


def repro(folder, seconds=None):
    """The stage that was killed, or None if the run ended."""
    with (folder.parent / "last.log").open("w+") as log:
        process = subprocess.Popen(
            ["dvc", "repro"], cwd=folder, stdout=log, stderr=log, start_new_session=True
        )
        try:
            process.wait(seconds)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        log.seek(0)
        output = log.read()
    if process.returncode > 0:
        sys.exit(f"The run failed by itself:\n{output}")
    return (
        ["starting", *re.findall("Running stage '(.*)'", output)][-1]
        if process.returncode
        else None
    )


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
    parser.add_argument("--kills", type=int, default=50)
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
    os.environ.update(PYTHONPATH=os.pathsep.join(paths), TAPETUM_DEVICE="cpu")

    unbroken = shutil.copytree(home / "fresh", home / "unbroken")
    repro(unbroken)
    killed = Counter()
    while killed.total() < options.kills:
        broken = shutil.copytree(home / "fresh", home / f"broken_{killed.total()}")
        while stage := repro(
            broken,
            rng.uniform(1, rng.choice([12, 12, 12, 25]))
            if killed.total() < options.kills
            else None,
        ):
            killed[stage] += 1
        if results(broken) != results(unbroken):
            sys.exit(f"{broken} differs from the unbroken run.")
        print(
            f"After {killed.total()} kills: the same models, curves, scores and runs.", flush=True
        )
    print(*(f"{stage}: {count}" for stage, count in killed.most_common()), sep=", ")


if __name__ == "__main__":
    main()
