"""Make a validation split that shares no ground with training, for a dataset that has none."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components

from tapetum.core.errors import UserError
from tapetum.data import kinship
from tapetum.data.dataset import Dataset, Problem, Sample, left_out
from tapetum.data.tiles import Tile

TRAIN, VAL, NEITHER, OPEN = range(4)
RUNS = 25  # groups are held out in runs of consecutive names, as neighbours may be akin unseen
SEEDS = 20  # of which the one that leaves most classes on both sides counts
MOST_SHARE = 0.5  # whole groups are held out if one is no larger than this share

Sides = Mapping[str, int]


def hold_out(dataset: Dataset, share: float, earlier: Sides | None = None) -> Dataset:
    """Hold out a seeded share. A picture that had a side `earlier` keeps it."""
    if not (share and dataset.classes) or (dataset.train and dataset.val):
        return dataset
    if len(dataset.samples) < 2:
        raise UserError("One picture cannot serve both training and validation. Add more.")
    samples = sorted(dataset.samples, key=lambda sample: kinship.natural(sample.name))
    known = np.array([(earlier or {}).get(sample.name, OPEN) for sample in samples])
    sides, leaks = _sides(samples, share, known) if OPEN in known else (known, False)
    train, val, between = (
        tuple(compress(samples, sides == side)) for side in (TRAIN, VAL, NEITHER)
    )
    if not (train and val):
        raise UserError(
            "All the pictures of one side of the split are gone. Add more or, to split anew, "
            "delete the dataset's file in reports/<profile>/splits."
        )
    notes = [f"No validation split was given, so {len(val):,} of {len(samples):,} are held out."]
    if between:
        notes.append(left_out("pictures that overlap the held-out ones", [s.name for s in between]))
    if leaks:
        warning = "The pictures overlap, and some overlap may cross the split and flatter scores."
        notes.append(Problem(f"{warning} For a sure one, put another place in a folder named val."))
    return replace(dataset, train=train, val=val, spare=dataset.spare + between).noting(*notes)


def sides_of(dataset: Dataset) -> dict[str, int]:
    parts = {NEITHER: dataset.spare, TRAIN: dataset.train, VAL: dataset.val}
    return {sample.name: side for side, samples in parts.items() for sample in samples}


def _sides(samples: Sequence[Sample], share: float, known: np.ndarray) -> tuple[np.ndarray, bool]:
    """Keep whole folders apart if there are enough, else scenes, else just what overlaps.

    Also says whether some overlap may remain.
    """
    count, alike = len(samples), kinship.by_likeness(samples)
    overlaps = [by(samples) for by in (kinship.by_place, kinship.by_time, kinship.by_original)]
    # Likeness misses slight overlap, so without positions that of a neighbour counts too.
    is_guess = np.isnan(kinship.positions(samples)).any() and 2 * len(np.unique(alike)) > count
    graph = _graph(count, alike, *overlaps)
    named = [by(samples) for by in (kinship.by_folder, kinship.by_scene, kinship.by_name)]
    is_one_scene = all(isinstance(sample.picture, Tile) for sample in samples)
    for first in range(0 if is_one_scene else len(named) + 1):
        groups = connected_components(_graph(count, alike, *overlaps, *named[first:]))[1]
        sizes = np.bincount(groups)
        if (sizes <= MOST_SHARE * count).any() and sizes.max() <= count * (1 - share / 2):
            is_named = len(sizes) < connected_components(graph)[0]
            return _by_groups(samples, groups, graph, share, known), bool(is_guess and not is_named)
    gap = graph + graph @ _graph(count, alike) if is_guess else graph
    sides, has_no_gap = (
        (_joining(known, gap), False) if (known != OPEN).any() else _across(samples, gap, share)
    )
    return sides, bool(is_guess or has_no_gap)


def _by_groups(
    samples: Sequence[Sample], groups: np.ndarray, graph: csr_array, share: float, known: np.ndarray
) -> np.ndarray:
    """New pictures join their group's side. Enough new groups are held out to keep the share."""
    sizes = np.bincount(groups)
    has = [np.bincount(groups, known == side, len(sizes)) > 0 for side in (TRAIN, VAL, NEITHER)]
    fresh = np.flatnonzero(~np.any(has, 0))
    sides = np.where((known == OPEN) & (has[VAL] & ~has[TRAIN])[groups], VAL, known)
    sides = np.where(np.isin(groups, fresh), TRAIN, _joining(sides, graph))
    runs = np.array_split(fresh, min(len(fresh), RUNS) or 1)

    def drawn(seed: int) -> np.ndarray:
        chosen: list[int] = []
        held = (sides == VAL).sum()
        order = np.random.default_rng(seed).permutation(len(runs))
        for run in (runs[number] for number in order):
            size, wanted = sizes[run].sum(), share * len(samples)
            if abs(held + size - wanted) < abs(held - wanted):
                held, chosen = held + size, [*chosen, *run]
        if not held:
            chosen = list(min((runs[number] for number in order), key=lambda r: sizes[r].sum()))
        return np.where(np.isin(groups, chosen), VAL, sides)

    return max(map(drawn, range(SEEDS)), key=lambda each: _classes_shown(samples, each))


def _joining(known: np.ndarray, graph: csr_array) -> np.ndarray:
    """New pictures train, unless they overlap one that is held out."""
    return np.where(known == OPEN, np.where(graph @ (known == VAL) > 0, NEITHER, TRAIN), known)


def _across(samples: Sequence[Sample], graph: csr_array, share: float) -> tuple[np.ndarray, bool]:
    """All hangs together, so hold out one end of the ground, or of the names, and leave a gap."""
    order, points = np.arange(len(samples)), kinship.positions(samples)
    if np.isfinite(points).all() and np.ptp(points, 0).any():
        points = points - points.mean(0)
        order = np.argsort(
            (points @ np.linalg.eigh(points.T @ points)[1][:, -1]).round(1), stable=True
        )
    weights = np.array([1 if s.instances or s.class_map else 1e-3 for s in samples])

    def cut(order: np.ndarray) -> np.ndarray:
        count = np.searchsorted(weights[order].cumsum(), share * weights.sum() - 1e-6) + 1
        sides = np.full(len(samples), OPEN)
        sides[order[: min(count, len(samples) - 1)]] = VAL
        return _joining(sides, graph)

    sides = max(cut(order[::-1]), cut(order), key=lambda each: _classes_shown(samples, each))
    if (sides == TRAIN).sum() < (sides == VAL).sum() and NEITHER in sides:
        return np.where(sides == NEITHER, TRAIN, sides), True
    return sides, False


def _classes_shown(samples: Sequence[Sample], sides: np.ndarray) -> tuple[int, ...]:
    return tuple(
        len({x.label for sample in compress(samples, sides == side) for x in sample.instances})
        for side in (TRAIN, VAL)
    )


def _graph(count: int, *links: kinship.Links) -> csr_array:
    pairs = np.concatenate(links)
    both_ways = np.concatenate([pairs, pairs[:, ::-1]]).T
    return coo_array((np.ones(both_ways.shape[1]), tuple(both_ways)), (count, count)).tocsr()
