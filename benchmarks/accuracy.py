"""Rerun rows of the accuracy table, through the product's own commands.

python benchmarks/accuracy.py DATA WORK [ROW ...] [--seed N] [--clock]

DATA holds vhr10, isaid, camvid, mfnet and lol. Each row gets a workspace in WORK. Minutes become
steps at the rates below, which are those of two quiet cores, or with --clock at this machine's.
"""

import argparse
import json
import subprocess
from pathlib import Path
from typing import NamedTuple

import yaml

from tapetum.workflow.validation import merge

STEPS_A_MINUTE = {"htc": 180, "nightformer": 440}
DARK_FRAMES = {"camvid": "dusk.txt", "mfnet": "night.txt"}
UNDARKENED = {"augmentation": {"camera": 0}}
NO_PHASE_OR_RELIABLE_POINTS = {"network": {"texture": "none", "matching": "plain"}}
PAPERS_RECIPE = {  # its optimiser, whose steps are quicker, anchors and data, at our size
    "train_on": {"instances": 0, "instances_dark": 1},
    "network": {"metering": False, "anchor_sides": [8], "anchors_cross_edges": False}
    | {"normalised": False, "semantic_loss": 0.2, "backbone": {"standardise": False}},
    "augmentation": {
        "camera": 0,
        "focus": 0,
        "jitter": 0,
        "symmetry": "mirror",
        "zoom": [0.5, 1.5],
    },
    "training": {
        "steps": 5 * 263,
        "optimizer": "sgd",
        "rate": 0.0031,
        "backbone_rate": 1,
        "weight_decay": 1e-4,
        "clip": 35,
        "decay": "none",
        "tenths": [0.3636, 0.7273, 0.9091],
    },
}


class Row(NamedTuple):
    model: str
    options: dict[str, str]  # of `tapetum init`: paths in DATA, or in WORK for parts of a set
    minutes: float | None = None
    changes: dict | None = None  # to the model's settings


VHR, CAMVID = {"instances": "vhr10"}, {"masks": "camvid"}
WITH_LOL = VHR | {"night": "lol/our485/low"}
ROWS = {
    **{f"vhr10-{minutes}": Row("htc", VHR, minutes) for minutes in (5, 10, 20, 60)},
    "vhr10-10-undarkened": Row("htc", VHR, 10, UNDARKENED),
    "vhr10-5-plain-flow": Row("htc", VHR, 5, {"network": {"residual_masks": False}}),
    "vhr10-cyclegan": Row("htc", WITH_LOL, 5),
    "vhr10-cyclegan-paper": Row("htc", WITH_LOL, 5, PAPERS_RECIPE),
    "isaid-10": Row("htc", {"instances": "isaid"}, 10),
    **{f"camvid-{minutes}": Row("nightformer", CAMVID, minutes) for minutes in (2, 4)},
    "camvid-2-undarkened": Row("nightformer", CAMVID, 2, UNDARKENED),
    "camvid-2-plain": Row("nightformer", CAMVID, 2, NO_PHASE_OR_RELIABLE_POINTS),
    "lol": Row("enhancer", {"night": "lol/our485/low", "night-val": "lol/eval15"}),
}
for name in DARK_FRAMES:
    day = {"masks": f"{name}-day", "night-val": f"{name}-dark-val"}
    night, labels = {"night": f"{name}-dark-train/images"}, {"masks": f"{name}-all"}
    ROWS[f"{name}-day-alone"] = Row("nightformer", day, 2, UNDARKENED)
    ROWS[f"{name}-default"] = Row("nightformer", day | night, 2)
    ROWS[f"{name}-night-labels"] = Row("nightformer", day | labels, 2, UNDARKENED)


def part_by_light(source, work):
    """Link a street set's frames into its day, its dark training and its dark validation parts."""
    dark = set((source / DARK_FRAMES[source.name]).read_text().split())
    for file in [*source.glob("images/*/*"), *source.glob("masks/*/*")]:
        split = file.parent.name
        parts = (
            [f"dark-{split}", *["all"] * (split == "train")]
            if file.stem in dark
            else ["day", "all"]
        )
        for part in parts:
            folder = work / f"{source.name}-{part}"
            link(file, folder / file.relative_to(source))
            link(source / "classes.txt", folder / "classes.txt")


def link(file, place):
    place.parent.mkdir(parents=True, exist_ok=True)
    if not place.is_symlink():
        place.symlink_to(file.resolve())


def run(name, data, work, seed, by_clock):
    model, options, minutes, changes = ROWS[name]
    home, command = work / f"{name}-seed{seed}", ["--ignore", 11] * name.startswith("camvid")
    for option, path in options.items():
        command += [f"--{option}", data / path if (data / path).exists() else work / path]
    command += ["--minutes", minutes] * bool(by_clock and minutes)
    if not home.exists():
        call(work, "tapetum", "init", home, *command)
        steps = {"training": {"steps": minutes * STEPS_A_MINUTE[model]}} if minutes else {}
        own = merge({} if by_clock else steps, changes or {})
        file = home / "conf/default/parameters.yml"
        settings = {"seed": seed, "stops": [0, 4], "models": {model: own}}
        file.write_text(yaml.safe_dump(merge(yaml.safe_load(file.read_text()), settings)))
        call(home, "tapetum", "sync")
    call(home, "dvc", "repro", f"evaluate_{model}")
    scores = json.loads((home / f"reports/default/{model}.json").read_text())
    key = next(key for key in ("mask_ap", "miou", "psnr") if key in scores)
    figures = {f"{stops} stops": each[key] for stops, each in scores["by_darkness"].items()}
    figures |= {dataset: each[key] for dataset, each in scores.get("also", {}).items()}
    print(name, f"seed {seed}", key, {k: round(x, 3) for k, x in figures.items()}, flush=True)


def call(folder, *command):
    subprocess.run(list(map(str, command)), cwd=folder, check=True, stdout=subprocess.DEVNULL)


def main():
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"Rows: {', '.join(ROWS)}")
    for folder in ("data", "work"):
        parser.add_argument(folder, type=lambda text: Path(text).resolve())
    parser.add_argument("rows", nargs="*", default=list(ROWS))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--clock", action="store_true")
    options = parser.parse_args()
    for name in DARK_FRAMES:
        part_by_light(options.data / name, options.work)
    for row in options.rows:
        run(row, options.data, options.work, options.seed, options.clock)


if __name__ == "__main__":
    main()
