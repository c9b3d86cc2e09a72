"""Where each class is, so that crops can show rare ones as often as common ones."""

from collections import defaultdict
from functools import partial

import numpy as np

from tapetum.core.classes import IGNORE
from tapetum.data.dataset import Dataset, Sample
from tapetum.data.parallel import in_parallel

MOST_MASKS = 2000  # that are read before training starts
CELLS = 160  # along the longer side of the grid on which a mask is looked at
LEAST_CELLS = 8

Point = tuple[float, float]  # x and y


def spots_by_class(dataset: Dataset) -> list[list[tuple[Sample, Point]]]:
    """The middle of each object or, in masks, some pixels of each class."""
    samples = dataset.train
    if dataset.kind == "masks":
        samples = samples[:: -(-len(samples) // MOST_MASKS)]
        found = in_parallel(partial(_in_mask, dataset), samples, "finding classes")
    else:
        found = list(map(_of_objects, samples))
    by_class = defaultdict(list)
    for sample, spots in zip(samples, found, strict=True):
        for label, point in spots:
            by_class[label].append((sample, point))
    return list(by_class.values())


def _of_objects(sample: Sample) -> list[tuple[int, Point]]:
    boxes = ((each.label, each.mask.bounds) for each in sample.instances if not each.crowd)
    return [(label, ((x1 + x2) / 2, (y1 + y2) / 2)) for label, (x1, y1, x2, y2) in boxes]


def _in_mask(dataset: Dataset, sample: Sample) -> list[tuple[int, Point]]:
    """A class gets spots by the root of its area, so that its small showings count too."""
    assert sample.class_map
    step = -(-max(sample.size) // CELLS)
    labels, rng = (
        dataset.labels(sample.class_map.values()[::step, ::step]),
        np.random.default_rng(0),
    )
    spots = []
    for label in np.flatnonzero(np.bincount(labels.ravel())[:IGNORE] >= LEAST_CELLS).tolist():
        places = step * np.argwhere(labels == label)
        chosen = rng.choice(places, round(len(places) ** 0.5 / 2))
        spots += [(label, (x, y)) for y, x in chosen.tolist()]
    return spots
