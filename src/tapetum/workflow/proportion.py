"""How much of a large dataset a new workspace scores, darkens and labels."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean

from tapetum.data.dataset import Dataset, Sample
from tapetum.data.settings import ReadingSettings
from tapetum.data.tiles import tiled
from tapetum.workflow.defaults import Parameters, recipe_for
from tapetum.workflow.profile import Profile
from tapetum.workflow.validation import merge, validate

# How many pixels each stage takes: this share of those that training sees, or the least.
SCORED, DARKENED, LABELLED = (0.15, 50e6), (0.5, 300e6), (0.05, 15e6)


def in_proportion(parameters: Parameters, datasets: Mapping[str, Dataset]) -> Parameters:
    """Take no more of a large dataset than suits the length of training."""
    profile, keeps = validate(Profile, parameters), {}
    for name, entry in profile.datasets.items():
        original = profile.original(name)
        dataset = tiled(datasets[original], profile.datasets[original].tile)
        recipe = recipe_for(entry.kind, profile)
        seen, cost = 0, 1.0
        if recipe:
            seen = (
                recipe.training.steps
                * recipe.training.batch
                * math.prod(recipe.augmentation.crop or ())
            )
            cost = recipe.network.scale**2 + 0.1  # a tenth is the camera model's
        if entry.darken:
            keep = {
                "train": _most(dataset.train, DARKENED, seen),
                "val": _most(dataset.val, SCORED, seen),
            }
        elif entry.teacher:
            keep = {"train": _most(dataset.train, LABELLED, seen, entry.teacher.scale**2)}
        elif dataset.kind == "photos":
            keep = {
                "train": _most(dataset.train, DARKENED, 0)
                if entry.tile < ReadingSettings.tile
                else None
            }
        else:
            keep = {"val": _most(dataset.val, SCORED, seen, cost) if name != "night_val" else None}
        if keep := {split: most for split, most in keep.items() if most}:
            keeps[name] = {"keep": keep}
    return merge(parameters, {"datasets": keeps})


def _most(
    samples: Sequence[Sample], rule: tuple[float, float], seen: int, cost: float = 1
) -> int | None:
    if not samples:
        return None
    each = cost * fmean(math.prod(sample.size) for sample in samples)
    most = max(10, round(max(rule[0] * seen, rule[1]) / each))
    return most if 1.25 * most < len(samples) else None
