"""An object's mask, kept as COCO's run-length encoding and unpacked only within its own box."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from pycocotools import mask as coco


@dataclass(frozen=True, slots=True)
class Mask:
    size: tuple[int, int]  # the picture's height and width
    counts: str  # column-major runs, zeros first, compressed
    bounds: tuple[int, int, int, int]  # tight x1, y1, x2, y2

    @classmethod
    def from_rle(cls, rle: dict[str, Any]) -> "Mask":
        """Take compressed or uncompressed runs. Those that miss the size raise ValueError."""
        height, width = rle["size"]
        counts = rle["counts"].decode() if isinstance(rle["counts"], bytes) else rle["counts"]
        runs = _runs(counts) if isinstance(counts, str) else np.asarray(counts)
        if runs.sum() != height * width or runs.min() < 0:
            raise ValueError("its runs do not fill the picture")
        return cls._from_runs(runs, (height, width))

    @classmethod
    def from_polygons(cls, parts: list[list[float]], size: tuple[int, int]) -> "Mask":
        return cls._from_compressed(coco.merge(coco.frPyObjects(parts, *size)))

    @classmethod
    def from_patch(cls, patch: np.ndarray, left: int, top: int, size: tuple[int, int]) -> "Mask":
        """Encode an (h, w) bool patch that lies inside a picture of this size."""
        x, y = np.diff(patch.T, prepend=False, append=False).nonzero()
        edges, repeats = np.unique((left + x) * size[0] + top + y, return_counts=True)
        runs = np.diff(edges[repeats == 1], prepend=0, append=size[0] * size[1])
        return cls._from_runs(runs if runs[-1] else runs[:-1], size)

    @classmethod
    def _from_runs(cls, runs: np.ndarray, size: tuple[int, int]) -> "Mask":
        return cls._from_compressed(coco.frPyObjects({"size": size, "counts": runs}, *size))

    @classmethod
    def _from_compressed(cls, rle: dict[str, Any]) -> "Mask":
        x, y, width, height = map(int, coco.toBbox(rle))
        return cls(tuple(rle["size"]), rle["counts"].decode(), (x, y, x + width, y + height))

    @property
    def rle(self) -> dict[str, Any]:
        return {"size": list(self.size), "counts": self.counts}

    @property
    def area(self) -> int:
        return int(coco.area(self.rle))

    @classmethod
    def union(cls, masks: Sequence["Mask"]) -> "Mask":
        bounds = np.array([mask.bounds for mask in masks if mask.area] or [(0, 0, 1, 1)])
        (x1, y1), (x2, y2) = bounds[:, :2].min(0).tolist(), bounds[:, 2:].max(0).tolist()
        patch = reduce(np.logical_or, (mask.patch((x1, y1, x2, y2)) for mask in masks))
        return cls.from_patch(patch, x1, y1, masks[0].size)

    def less(self, others: Sequence["Mask"]) -> "Mask":
        if not (others and self.area):
            return self
        covered = reduce(np.logical_or, (other.patch(self.bounds) for other in others))
        return self.from_patch(self.patch() & ~covered, *self.bounds[:2], self.size)

    def patch(self, window: tuple[int, int, int, int] | None = None) -> np.ndarray:
        """The (y2 - y1, x2 - x1) bool mask within `bounds`, or within any other window."""
        x1, y1, x2, y2 = self.bounds
        if window and window != self.bounds:
            left, top, right, bottom = window
            patch = np.zeros((bottom - top, right - left), bool)
            (xa, xb), (ya, yb) = np.clip((x1, x2), left, right), np.clip((y1, y2), top, bottom)
            if xa < xb and ya < yb:
                part = self.patch()[ya - y1 : yb - y1, xa - x1 : xb - x1]
                patch[ya - top : yb - top, xa - left : xb - left] = part
            return patch
        edges = _runs(self.counts).cumsum()
        starts, ends = edges[: len(edges) // 2 * 2].reshape(-1, 2).T
        starts, ends = starts[ends > starts], ends[ends > starts]
        x, y = np.divmod(starts, self.size[0])
        first = (x - x1) * (y2 - y1) + y - y1
        steps = np.zeros((x2 - x1) * (y2 - y1) + 1, np.int8)
        steps[first] = 1
        steps[first + ends - starts] -= 1
        return steps[:-1].cumsum(dtype=np.int8).reshape(x2 - x1, y2 - y1).T > 0


def _runs(counts: str) -> np.ndarray:
    """Unpack signed numbers of 5 bits a letter; from the fourth, each adds to the last but one."""
    codes = np.frombuffer(counts.encode(), np.uint8).astype(np.int64) - 48
    lasts = np.flatnonzero(codes < 32)
    lengths = np.diff(lasts, prepend=-1)
    firsts = lasts - lengths + 1
    shifts = 5 * (np.arange(len(codes)) - firsts.repeat(lengths))
    runs = np.add.reduceat((codes & 31) << shifts, firsts) - ((codes[lasts] >> 4) << 5 * lengths)
    runs[1::2], runs[2::2] = runs[1::2].cumsum(), runs[2::2].cumsum()
    return runs
