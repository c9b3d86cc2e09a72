"""Make a validation split for a dataset that came without one."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from tapetum.core.errors import UserError
from tapetum.data.dataset import Dataset

RUNS = 25
LEAST_GROUPS = 5

Sides = Mapping[str, bool]
"""For each picture's name, whether it is held out."""


def hold_out(dataset: Dataset, share: float, earlier: Sides | None = None) -> Dataset:
    """Hold out a seeded share, in runs of consecutive names, so neighbours mostly stay together.

    Names that agree up to their first number, as the tiles of a scene or the frames of a drive
    do, stay on one side if there are enough such groups to choose from. A picture that had a side
    `earlier` keeps it.
    """
    if not share or (dataset.train and dataset.val):
        return dataset
    if len(dataset.samples) < 2:
        raise UserError("One picture cannot serve both training and validation. Add more.")
    samples = sorted(dataset.samples, key=lambda sample: _natural(sample.name))
    sides = _sides([sample.name for sample in samples], share, earlier or {})
    train, val = (tuple(s for s in samples if sides[s.name] == side) for side in (False, True))
    if not (train and val):
        raise UserError(
            "All the pictures of one side of the split are gone. Add more or, to split anew, "
            "delete the dataset's file in reports/<profile>/splits."
        )
    note = f"No validation split was given, so {len(val)} of {len(samples)} pictures are held out."
    return replace(dataset, train=train, val=val, notes=(*dataset.notes, note))


def _sides(names: Sequence[str], share: float, earlier: Sides) -> Sides:
    groups = [list(group) for _, group in groupby(names, lambda name: _natural(name)[:2])]
    if len(groups) < LEAST_GROUPS:
        groups = [[name] for name in names]
    sides: dict[str, bool] = {}
    fresh, held = [], 0
    for group in groups:
        if known := [earlier[name] for name in group if name in earlier]:
            sides |= {name: earlier.get(name, known[-1]) for name in group}
            held += known[-1]
        else:
            fresh.append(group)
    if not fresh:
        return sides
    runs = np.array_split(np.arange(len(fresh)), min(len(fresh), RUNS))
    count = round((share * len(groups) - held) / len(fresh) * len(runs))
    count = min(max(count, not held), len(runs) - (held == len(groups) - len(fresh)))
    chosen = {
        i for run in np.random.default_rng(0).permutation(len(runs))[:count] for i in runs[run]
    }
    return sides | {name: i in chosen for i, group in enumerate(fresh) for name in group}


def _natural(name: str) -> list[str | int]:
    """Text and numbers in turn, so that frame 9 comes before frame 10."""
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]
