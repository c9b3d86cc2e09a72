"""The profile that a new workspace starts from, chosen from the user's data."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tapetum.data.dataset import Dataset
from tapetum.data.settings import LABELS
from tapetum.workflow.profile import Profile
from tapetum.workflow.validation import validate

OBJECT_SIDES = {"tiny": 32, "small": 32, "base": 128}  # the most that a typical object is shown at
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

    for name in LABELS.values():
        if name in datasets and "night" in datasets:
            entries[f"{name}_dark"] = {"kind": name, "darken": name, "darkener": "darkener"}

    models = _models(entries)
    parameters = {"size": size, "datasets": entries, "models": models}
    profile = validate(Profile, parameters)
    if "htc" in models:
        models["htc"] |= _suit_objects(datasets["instances"], profile)
    if "nightformer" in models:
        models["nightformer"] |= _suit_scenes(datasets["masks"], profile)
    return parameters


def _models(entries: Mapping[str, Any]) -> dict[str, Any]:
    def present(*names: str) -> list[str]:
        return [name for name in names if name in entries]

    def real_night(kind: str) -> list[str]:
        return [name for name in present("night_val") if entries[name]["kind"] == kind]

    models: dict[str, Any] = {}
    labelled = present(*LABELS.values())
    if "night" in entries and labelled:
        train_on = dict.fromkeys(labelled, 1)
        models["darkener"] = {"kind": "cyclegan", "train_on": train_on, "night": "night"}
    if "night" in entries and (labelled != ["masks"] or real_night("pairs")):
        models["enhancer"] = {  # inside HTC it will meet day pictures too
            "kind": "enhancer",
            "train_on": {"night": 2} | dict.fromkeys(present("instances", "instances_dark"), 1),
            "score_on": real_night("pairs") + present("instances"),
        }
    for kind, name in LABELS.items():
        if name in entries:
            dark = present(f"{name}_dark")
            models[kind] = {
                "kind": kind,
                "train_on": {name: 5} | dict.fromkeys(dark, 1),
                "score_on": [name, *dark, *real_night(name)],
            }
    if {"htc", "enhancer"} <= set(models):
        models["htc"]["enhancer"] = "enhancer"
    return models


def _suit_objects(dataset: Dataset, profile: Profile) -> dict[str, Any]:
    """Shrink pictures whose objects are large, and let the cap exceed the fullest picture."""
    recipe = profile.recipe("htc")
    bounds = np.array([each.mask.bounds for sample in dataset.train for each in sample.instances])
    sides = bounds[:, 2:] - bounds[:, :2]
    assert recipe.augmentation.crop
    typical, long = np.median(np.sqrt(sides.prod(1))), np.quantile(sides.max(1), 0.95)
    scale = min(OBJECT_SIDES[profile.size] / typical, min(recipe.augmentation.crop) / long)
    fullest = max(len(sample.instances) for sample in dataset.train)
    detections = max(recipe.network.detections, round(1.25 * fullest))
    return {
        "network": {"scale": _rounded(scale), "detections": detections},
        "augmentation": {"symmetry": recipe.augmentation.symmetry},
    }


def _suit_scenes(dataset: Dataset, profile: Profile) -> dict[str, Any]:
    longest = np.median([max(sample.size) for sample in dataset.train])
    prototypes = max(profile.recipe("nightformer").network.prototypes, len(dataset.classes))
    scale = _rounded(PICTURE_SIDES[profile.size] / longest)
    return {"network": {"scale": scale, "prototypes": prototypes}}


def _rounded(scale: float) -> float:
    return float(f"{min(scale, 1):.2g}")
