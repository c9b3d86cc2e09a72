"""Make a validation split for a dataset that came without one."""

import re
from dataclasses import replace
from itertools import groupby

import numpy as np

from tapetum.core.errors import UserError
from tapetum.data.dataset import Dataset, Sample

RUNS = 25
LEAST_GROUPS = 5


def hold_out(dataset: Dataset, share: float) -> Dataset:
    """Hold out a seeded share, in runs of consecutive names, so neighbours mostly stay together.

    Names that agree up to their first number, as the tiles of a scene or the frames of a drive
    do, stay on one side if there are enough such groups to choose from.
    """
    if not share or (dataset.train and dataset.val):
        return dataset
    if len(dataset.samples) < 2:
        raise UserError("One picture cannot serve both training and validation. Add more.")
    samples = sorted(dataset.samples, key=_natural)
    groups = [list(group) for _, group in groupby(samples, lambda sample: _natural(sample)[:2])]
    if len(groups) < LEAST_GROUPS:
        groups = [[sample] for sample in samples]
    runs = np.array_split(np.arange(len(groups)), min(len(groups), RUNS))
    count = min(max(1, round(share * len(runs))), len(runs) - 1)
    held = {i for run in np.random.default_rng(0).permutation(len(runs))[:count] for i in runs[run]}
    train, val = (
        tuple(sample for i, group in enumerate(groups) if (i in held) == side for sample in group)
        for side in (False, True)
    )
    note = f"No validation split was given, so {len(val)} of {len(samples)} pictures are held out."
    return replace(dataset, train=train, val=val, notes=(*dataset.notes, note))


def _natural(sample: Sample) -> list[str | int]:
    """Text and numbers in turn, so that frame 9 comes before frame 10."""
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", sample.name)]
