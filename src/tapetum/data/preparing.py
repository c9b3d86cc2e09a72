"""From a dataset as it was read to what training sees: split, tiled, and no larger than asked."""

import zlib
from collections.abc import Sequence
from dataclasses import replace

from tapetum.data.dataset import Dataset, Sample
from tapetum.data.holding_out import Sides, hold_out
from tapetum.data.settings import Keep, ReadingSettings
from tapetum.data.tiles import tiled

LONE_SCENE_TILES = 5  # along its longer side, at least
LEAST_TILE, LONE_SCENE_TILE = 48, 1024


def split(dataset: Dataset, settings: ReadingSettings, earlier: Sides | None = None) -> Dataset:
    """See that a labelled dataset has a validation split. A lone scene is split by its tiles."""
    first, *others = dataset.samples
    is_scene = first.look and (first.look.ground or max(first.size) > 2 * LONE_SCENE_TILE)
    if is_scene and not others and dataset.classes and settings.hold_out:
        side = min(-(-max(first.size) // LONE_SCENE_TILES), settings.tile, LONE_SCENE_TILE)
        dataset = tiled(dataset, max(side, LEAST_TILE))
    return hold_out(dataset, settings.hold_out, earlier)


def shaped(dataset: Dataset, settings: ReadingSettings) -> Dataset:
    """Splitting comes first, so that a picture's tiles stay on one side."""
    return kept(tiled(dataset, settings.tile), settings.keep)


def kept(dataset: Dataset, keep: Keep) -> Dataset:
    train, val = _some(dataset.train, keep.train), _some(dataset.val, keep.val)
    notes = [
        f"Kept {len(after):,} of {len(before):,} for {use}, as `keep` asks."
        for use, before, after in (
            ("training", dataset.train, train),
            ("scoring", dataset.val, val),
        )
        if len(after) < len(before)
    ]
    return replace(dataset, train=train, val=val).noting(*notes)


def _some(samples: Sequence[Sample], most: int | None) -> tuple[Sample, ...]:
    """A choice by name alone, which new pictures change little."""
    order = sorted(range(len(samples)), key=lambda n: zlib.crc32(samples[n].name.encode()))
    return tuple(samples[n] for n in sorted(order[:most]))
