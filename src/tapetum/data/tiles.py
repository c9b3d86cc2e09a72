"""Cut large pictures into tiles, so that no crop has to decode a whole scene."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise, product
from pathlib import Path

import numpy as np

from tapetum.data.dataset import Dataset, Instance, Sample
from tapetum.data.mask import Mask
from tapetum.data.parallel import in_parallel
from tapetum.data.pictures import Picture, Stored, encode
from tapetum.data.scenes import Scene, Window, shared, slices

SLIVER = 0.25  # of an object; a smaller part of it is neither trained on nor scored
_open = threading.local()


@dataclass(frozen=True, slots=True, eq=False)
class Tile:
    """A window on a sample's picture, and on its class map."""

    whole: Sample
    window: Window
    void: int  # a value of no class, for where there is no data

    def open(self) -> Scene:
        return Scene(self.pixels())

    def pixels(self) -> np.ndarray:
        return _opened(self.whole)[0].read(self.window)

    def values(self) -> np.ndarray:
        scene, values = _opened(self.whole)
        valid, values = scene.valid(self.window), values[slices(self.window)]
        if valid is None:
            return values
        return np.where(valid, values, np.array(self.void, np.min_scalar_type(self.void)))

    def encoded(self, as_values: bool = False) -> bytes:
        if as_values:
            return encode(self.values())
        is_lossy = self.whole.name.lower().endswith((".jpg", ".jpeg"))
        return encode(self.pixels(), "JPEG" if is_lossy else "PNG")


def tiled(dataset: Dataset, side: int) -> Dataset:
    """Pictures with a side over twice `side` become tiles of at most that. No pixel is read yet."""
    ids = {category.id for category in dataset.classes}
    void = next(value for value in range(255, 2**16) if value not in ids)
    wholes = [sample for sample in dataset.samples if _is_cut(sample, side)]
    if not wholes or dataset.kind == "pairs":
        return dataset
    train, val = (
        tuple(
            tile for s in samples for tile in (_tiles(s, side, void) if _is_cut(s, side) else [s])
        )
        for samples in (dataset.train, dataset.val)
    )
    count = len(train) + len(val) - len(dataset.samples) + len(wholes)
    note = f"Cut {len(wholes):,} pictures into {count:,} tiles that hold data."
    return replace(dataset, train=train, val=val).noting(*[note] * (count != len(wholes)))


def written(dataset: Dataset, work: Path) -> Dataset:
    """Store the tiles in `work`, opening each of their pictures once."""

    def write(tiles: Sequence[tuple[int, Sample]]) -> list[Sample]:
        return [
            replace(
                tile,
                picture=_store(tile.picture, work / f"{number}.tile", False),
                class_map=tile.class_map and _store(tile.class_map, work / f"{number}.mask", True),
            )
            for number, tile in tiles
        ]

    samples = list(dataset.samples)
    tiles = [
        (n, s, id(s.picture.whole)) for n, s in enumerate(samples) if isinstance(s.picture, Tile)
    ]
    groups = [[each[:2] for each in group] for _, group in groupby(tiles, lambda each: each[2])]
    stored = (tile for group in in_parallel(write, groups, "tiling") for tile in group)
    for (number, *_), tile in zip(tiles, stored, strict=True):
        samples[number] = tile
    count = len(dataset.train)
    return replace(dataset, train=tuple(samples[:count]), val=tuple(samples[count:]))


def _is_cut(sample: Sample, side: int) -> bool:
    """A class map under nodata needs a tile too, in which it is void there."""
    has_gaps = sample.look is not None and sample.look.coverage is not None
    is_users = sample.look is not None
    return is_users and (max(sample.size) > 2 * side or (has_gaps and bool(sample.class_map)))


def _tiles(sample: Sample, side: int, void: int) -> Iterator[Sample]:
    assert sample.look
    counts = [-(-length // side) if max(sample.size) > 2 * side else 1 for length in sample.size]
    rows, columns = (
        [n * length // count for n in range(count + 1)]
        for length, count in zip(sample.size, counts, strict=True)
    )
    near: dict[tuple[int, int], list[Instance]] = defaultdict(list)
    for instance in sample.instances:
        x1, y1, x2, y2 = instance.mask.bounds
        spans = (
            range(np.searchsorted(edges, start, "right") - 1, np.searchsorted(edges, end))
            for edges, start, end in ((rows, y1, y2), (columns, x1, x2))
        )
        for row, column in product(*spans):
            near[row, column].append(instance)

    stem, dot, suffix = sample.name.rpartition(".")
    for (row, (y1, y2)), (column, (x1, x2)) in product(
        *(enumerate(pairwise(e)) for e in (rows, columns))
    ):
        window = x1, y1, x2, y2
        pieces = tuple(filter(None, (_piece(each, window) for each in near[row, column])))
        if pieces or _has_data(sample, window):
            tile, name = Tile(sample, window, void), f"{stem}_{y1}_{x1}{dot}{suffix}"
            yield Sample(name, tile, (y2 - y1, x2 - x1), pieces, sample.class_map and tile)


def _piece(instance: Instance, window: Window) -> Instance | None:
    """The part of an object in a window, in that window's own pixels."""
    part, (left, top, right, bottom) = shared(instance.mask.bounds, window), window
    assert part
    patch = instance.mask.patch(part)
    if not patch.any():
        return None
    mask = Mask.from_patch(patch, part[0] - left, part[1] - top, (bottom - top, right - left))
    is_sliver = mask.area < SLIVER * min(instance.mask.area, (bottom - top) * (right - left) / 4)
    return Instance(instance.label, mask, mask.bounds, instance.crowd or is_sliver)


def _has_data(sample: Sample, window: Window) -> bool:
    coverage = sample.look.coverage if sample.look else None
    if coverage is None:
        return True
    corners = np.reshape(window, (2, 2)) * len(coverage) / sample.size[::-1]
    (x1, y1), (x2, y2) = np.floor(corners[0]).astype(int), np.ceil(corners[1]).astype(int)
    return bool(coverage[y1:y2, x1:x2].any())


def _opened(sample: Sample) -> tuple[Scene, np.ndarray]:
    """Each thread keeps its last scene, since a scene's tiles follow each other."""
    if getattr(_open, "sample", None) is not sample:
        assert isinstance(sample.picture, Stored)
        _open.sample = _open.parts = None
        _open.parts = sample.picture.open(), sample.class_map and sample.class_map.values()
        _open.sample = sample
    return _open.parts


def _store(picture: Picture, file: Path, as_values: bool) -> Stored:
    file.write_bytes(picture.encoded(as_values))
    return Stored(file)
