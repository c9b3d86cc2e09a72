"""The profile that a new workspace starts from, chosen from the user's data."""

import math
from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import Any

import numpy as np

from tapetum.core.errors import UserError
from tapetum.data.dataset import Dataset, all_classes
from tapetum.data.settings import LABELS, DatasetKind
from tapetum.data.tiles import Tile
from tapetum.workflow.profile import Profile
from tapetum.workflow.recipe import Recipe
from tapetum.workflow.validation import merge, validate

OBJECT_SIDES = {"tiny": 32, "small": 32, "base": 128}  # the most that a typical object is shown at
PICTURE_SIDES = {"tiny": 320, "small": 480, "base": 1024}  # the longest that NightFormer is shown
PLAIN_BACKBONE = "resnet18.a1_in1k"
LEAST_SCALE = 0.2  # for NightFormer, below which thin things vanish
SCENE = 8192  # pixels along a side, more than cameras take in one frame
TAUGHT, TAUGHT_SHARE = "night_labelled", 3  # beside 5 for the day's pictures, and 1 for dark copies
CROPS_IN_A_TILE = 3  # along each side

Parameters = dict[str, Any]


def default_parameters(
    datasets: Mapping[str, Dataset],
    size: str,
    ignore: int | None,
    bands: tuple[int, ...] | None = None,
    starts: Mapping[str, Parameters] | None = None,
) -> Parameters:
    """`datasets` are named by `intake`. `starts` holds what fine-tuning changes in a model."""
    entries: Parameters = {name: {"kind": dataset.kind} for name, dataset in datasets.items()}
    for entry in entries.values():
        entry |= {"ignore": ignore} if entry["kind"] == "masks" and ignore is not None else {}
        entry |= {"bands": list(bands)} if bands else {}
    if "night_val" in entries:
        entries["night_val"]["hold_out"] = 0
    for kind in LABELS.values():
        if {kind, "night"} <= set(entries):
            entries[f"{kind}_dark"] = {"kind": kind, "darken": kind, "darkener": "darkener"}

    models = _models(entries, datasets)
    for name, changes in (starts or {}).items():
        models[name] = {key: x for key, x in models[name].items() if key != "enhancer"} | changes
    parameters = {"size": size, "datasets": entries, "models": models}
    profile = validate(Profile, parameters)
    for name, suit in {"htc": _suit_objects, "nightformer": _suit_scenes}.items():
        if name in models:
            own = [datasets[each] for each in models[name]["train_on"] if each in datasets]
            models[name] = merge(models[name], suit(own, profile.recipe(name), size))
    if size == "small" and {"masks", "night"} <= set(datasets):
        student = models["nightformer"]
        teacher = {
            "train_on": [name for name in student["train_on"] if name in datasets],
            "scale": student["network"]["scale"],
        }
        entries[TAUGHT] = {"kind": "masks", "label": "night", "teacher": teacher}
        student["train_on"][TAUGHT] = TAUGHT_SHARE

    profile = validate(Profile, parameters)
    for name, dataset in datasets.items():
        is_taught = name == "night" and TAUGHT in entries  # so it is cut as the day's pictures are
        recipe = recipe_for("masks" if is_taught else dataset.kind, profile)
        crop = max(recipe.augmentation.crop or ()) / recipe.network.scale if recipe else 0
        tile = 512 * max(2, math.ceil(CROPS_IN_A_TILE * crop / 512))
        if any(max(sample.size) > 2 * tile for sample in dataset.samples):
            entries[name]["tile"] = tile
    return parameters


def with_weights_at_hand(parameters: Parameters) -> Parameters:
    """Download all weights now. A mirror of the hub may lack `small`'s, but has ResNet-18."""
    from tapetum.models.backbone import Backbone, load_pretrained
    from tapetum.models.teacher import pretrained_encoder

    profile = validate(Profile, parameters)
    for name in [name for name in LABELS if name in profile.models and profile.size == "small"]:
        backbone = profile.recipe(name).network.backbone
        try:
            load_pretrained(Backbone(backbone))
        except UserError:
            print(f"{backbone.name} cannot be downloaded, so {name} is set to {PLAIN_BACKBONE}.")
            changes = {"network": {"backbone": {"name": PLAIN_BACKBONE}}}
            parameters = merge(parameters, {"models": {name: changes}})
    if TAUGHT in profile.datasets and (teacher := profile.datasets[TAUGHT].teacher):
        try:
            pretrained_encoder(teacher.name)
        except UserError:
            print(f"{teacher.name} cannot be downloaded, so the night photos get no labels.")
            parameters = deepcopy(parameters)
            del parameters["datasets"][TAUGHT]
            del parameters["models"]["nightformer"]["train_on"][TAUGHT]
    return parameters


def recipe_for(labels: DatasetKind, profile: Profile) -> Recipe | None:
    return next((profile.recipe(kind) for kind in LABELS if LABELS[kind] == labels), None)


def _models(entries: Parameters, datasets: Mapping[str, Dataset]) -> Parameters:
    def present(*names: str) -> list[str]:
        return [name for name in names if name in entries]

    def real_night(kind: str) -> list[str]:
        return [name for name in present("night_val") if entries[name]["kind"] == kind]

    models: Parameters = {}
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
    for kind, labels in LABELS.items():
        if names := [name for name in datasets if name.partition("_")[0] == labels]:
            # By the root of their sizes, so that a small dataset is not drowned.
            roots = {name: math.sqrt(len(datasets[name].train)) for name in names}
            shares = {
                name: round(5 * root / sum(roots.values()), 2) for name, root in roots.items()
            }
            dark = present(f"{labels}_dark")
            models[kind] = {
                "kind": kind,
                "train_on": shares | dict.fromkeys(dark, 1),
                "score_on": [*names, *dark, *real_night(labels)],
            }
    if {"htc", "enhancer"} <= set(models):
        models["htc"]["enhancer"] = "enhancer"
    return models


def _suit_objects(datasets: Sequence[Dataset], recipe: Recipe, size: str) -> Parameters:
    """Shrink pictures whose objects are large, and let the cap exceed the fullest picture."""
    samples = [sample for dataset in datasets for sample in dataset.train]
    bounds = np.array([each.mask.bounds for sample in samples for each in sample.instances])
    sides = bounds[:, 2:] - bounds[:, :2]
    assert recipe.augmentation.crop
    typical, long = np.median(np.sqrt(sides.prod(1))), np.quantile(sides.max(1), 0.95)
    scale = _rounded(min(OBJECT_SIDES[size] / typical, min(recipe.augmentation.crop) / long))
    in_view = 2 * (recipe.network.tile / scale) ** 2  # the most that is predicted at once
    fullest = max(len(s.instances) * min(1, in_view / math.prod(s.size)) for s in samples)
    detections = max(recipe.network.detections, round(1.25 * fullest))
    return {
        "network": {"scale": scale, "detections": detections},
        "augmentation": {"symmetry": recipe.augmentation.symmetry},
    }


def _suit_scenes(datasets: Sequence[Dataset], recipe: Recipe, size: str) -> Parameters:
    """A photo is seen at about one size, and a map at its own resolution."""
    samples = [sample for dataset in datasets for sample in dataset.train]
    longest, first = np.median([max(sample.size) for sample in samples]), samples[0]
    is_map = (
        longest > SCENE or isinstance(first.picture, Tile) or (first.look and first.look.ground)
    )
    scale = 1.0 if is_map else _rounded(max(PICTURE_SIDES[size] / longest, LEAST_SCALE))
    prototypes = max(recipe.network.prototypes, len(all_classes(datasets)))
    return {"network": {"scale": scale, "prototypes": prototypes}}


def _rounded(scale: float) -> float:
    return float(f"{min(scale, 1):.2g}")
