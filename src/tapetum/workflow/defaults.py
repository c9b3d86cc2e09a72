"""The profile that a new workspace starts from, chosen from the user's data."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tapetum.data.dataset import Dataset
from tapetum.data.settings import LABELS
from tapetum.workflow.profile import Profile
from tapetum.workflow.validation import validate

OBJECT_SIDE = 32  # pixels, at which a typical object is best seen by a slim HTC
PICTURE_SIDES = {"tiny": 320, "small": 640, "base": 1024}  # the longest that NightFormer is shown


def default_parameters(
    datasets: Mapping[str, Dataset], size: str, ignore: int | None
) -> dict[str, Any]:
    """`datasets` holds some of `instances`, `masks`, `night` and `night_val`."""
    entries: dict[str, Any] = {name: {"kind": dataset.kind} for name, dataset in datasets.items()}
    for entry in entries.values():
        if entry["kind"] == "masks" and ignore is not None:
            entry["ignore"] = ignore
    if "night_val" in entries:
        entries["night_val"]["hold_out"] = 0

    def real_night(kind: str) -> list[str]:
        return ["night_val"] if entries.get("night_val", {}).get("kind") == kind else []

    models: dict[str, Any] = {}
    labelled = [name for name in LABELS.values() if name in datasets]
    if "night" in datasets:
        for name in labelled:
            entries[f"{name}_dark"] = {"kind": name, "darken": name, "darkener": "darkener"}
        if labelled:
            models["darkener"] = {
                "kind": "cyclegan",
                "train_on": dict.fromkeys(labelled, 1),
                "night": "night",
            }
        if "instances" in datasets:  # it will be shown day pictures too
            train_on = {"night": 2, "instances_dark": 1, "instances": 1}
            score_on = [*real_night("pairs"), "instances"]
            models["enhancer"] = {"kind": "enhancer", "train_on": train_on, "score_on": score_on}
        elif not labelled or real_night("pairs"):
            models["enhancer"] = {
                "kind": "enhancer",
                "train_on": {"night": 1},
                "score_on": real_night("pairs"),
            }
    for kind, name in LABELS.items():
        if name in datasets:
            dark = [f"{name}_dark"] if "night" in datasets else []
            models[kind] = {
                "kind": kind,
                "train_on": {name: 5} | dict.fromkeys(dark, 1) if dark else {name: 1},
                "score_on": [name, *dark, *real_night(name)],
            }
    if "htc" in models and "enhancer" in models:
        models["htc"]["enhancer"] = "enhancer"

    parameters = {"size": size, "datasets": entries, "models": models}
    profile = validate(Profile, parameters)
    if "htc" in models:
        models["htc"] |= _suit_objects(datasets["instances"], profile)
    if "nightformer" in models:
        models["nightformer"] |= _suit_scenes(datasets["masks"], profile)
    return parameters


def _suit_objects(dataset: Dataset, profile: Profile) -> dict[str, Any]:
    """Shrink pictures whose objects are large, and let the cap exceed the fullest picture."""
    recipe = profile.recipe("htc")
    bounds = np.array([each.mask.bounds for sample in dataset.train for each in sample.instances])
    sides = bounds[:, 2:] - bounds[:, :2]
    if recipe.augmentation.crop:
        typical, long = np.median(np.sqrt(sides.prod(1))), np.quantile(sides.max(1), 0.95)
        scale = min(OBJECT_SIDE / typical, min(recipe.augmentation.crop) / long)
    else:
        scale = 800 / np.median([min(sample.size) for sample in dataset.train])
    fullest = max(len(sample.instances) for sample in dataset.train)
    detections = max(recipe.network.detections, round(1.25 * fullest))
    return {
        "network": {"scale": _rounded(scale), "detections": detections},
        "augmentation": {"symmetry": recipe.augmentation.symmetry},
    }


def _suit_scenes(dataset: Dataset, profile: Profile) -> dict[str, Any]:
    longest = np.median([max(sample.size) for sample in dataset.train])
    prototypes = max(profile.recipe("nightformer").network.prototypes, len(dataset.classes))
    return {
        "network": {
            "scale": _rounded(PICTURE_SIDES[profile.size] / longest),
            "prototypes": prototypes,
        }
    }


def _rounded(scale: float) -> float:
    return float(f"{min(scale, 1):.2g}")
