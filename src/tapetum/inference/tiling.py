"""Lay overlapping tiles over a scene, and blend what a model says of each."""

import math
from collections.abc import Callable, Iterator
from itertools import product

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from tapetum.data.scenes import Scene, Size, Window, resize, scaled

OVERLAP = 1 / 6  # of a tile's side
MOST_READ = 5800  # a tile's side in the scene's own pixels, which bounds memory at small scales
STRIDE = 32  # models pad to a multiple of this, so tiles may as well fill it

Span = tuple[int, int]
Strip = tuple[int, np.ndarray]  # the first row's number, and some whole rows of a result


class Grid:
    """Tiles of one size, laid out in the pixels of the scene as the model sees it."""

    def __init__(self, scene: Scene, scale: float, tile: int) -> None:
        self.scene, self.scale, self.seen = scene, scale, scaled(scene.size, scale)
        tile = min(tile, max(2 * STRIDE, round(MOST_READ * scale)))
        is_whole = math.prod(self.seen) <= 2 * tile**2
        self.rows, self.columns = (
            [(0, length)] if is_whole else _spans(length, tile) for length in self.seen
        )

    def __len__(self) -> int:
        return len(self.rows) * len(self.columns)

    def window(self, rows: Span, columns: Span) -> Window:
        """In the scene's own pixels."""
        (y1, y2), (x1, x2) = (
            (round(start * own / seen), round(end * own / seen))
            for (start, end), own, seen in zip(
                (rows, columns), self.scene.size, self.seen, strict=True
            )
        )
        return x1, y1, x2, y2

    def windows(self) -> list[Window]:
        return [self.window(*spans) for spans in product(self.rows, self.columns)]

    def views(self) -> Iterator[np.ndarray | None]:
        """What the model is shown of each tile, or None if it holds no data."""
        size = self.rows[0][1], self.columns[0][1]
        for window in self.windows():
            valid = self.scene.valid(window)
            is_empty = valid is not None and not valid.any()
            yield None if is_empty else resize(self.scene.read(window), self.scale, size)


def blend(
    grid: Grid,
    outputs: Iterator[Tensor],
    finish: Callable[[Tensor, Size], np.ndarray],
    nothing: int,
) -> Iterator[Strip]:
    """Fade each tile's (C, h, w) output into its neighbours', holding only what they overlap.

    `finish` turns a settled part into pixels of the scene's own size. Nodata becomes `nothing`.
    """
    above: dict[int, Tensor] = {}
    for row, (top, bottom) in enumerate(grid.rows):
        settled = grid.rows[row + 1][0] if row + 1 < len(grid.rows) else bottom
        cells, beside = [], None
        for column, (left, right) in enumerate(grid.columns):
            end = grid.columns[column + 1][0] if column + 1 < len(grid.columns) else right
            across, beside = _join(next(outputs), beside, end - left, 2)
            cell, below = _join(across, above.get(column), settled - top, 1)
            above[column] = below.half()
            x1, y1, x2, y2 = window = grid.window((top, settled), (left, end))
            cells.append(finish(cell, (y2 - y1, x2 - x1)))
            if (valid := grid.scene.valid(window)) is not None:
                cells[-1][~valid] = nothing
        yield y1, np.concatenate(cells, 1)


def likeliest(scores: Tensor, size: Size) -> np.ndarray:
    """The (H, W) labels of (C, h, w) scores, each enlarged in turn, as H and W may be large."""
    best = scores.new_full(size, -torch.inf)
    labels = torch.zeros_like(best, dtype=torch.uint8)
    for label, score in enumerate(scores):
        if score.shape != size:
            score = F.interpolate(score[None, None].contiguous(), size, mode="bilinear")[0, 0]
        labels = labels.maximum((score > best).view(torch.uint8) * label)
        torch.maximum(best, score, out=best)
    return labels.cpu().numpy()


def _join(tile: Tensor, before: Tensor | None, settled: int, axis: int) -> tuple[Tensor, Tensor]:
    """Fade in from what came before. Returns the settled part, and the rest for the next tile."""
    if before is not None:
        count = before.shape[axis]
        ramp = (torch.arange(count, device=tile.device) + 0.5) / count
        start = tile.narrow(axis, 0, count)
        start.lerp_(before.to(tile), (1 - ramp).view(-1, *[1] * (2 - axis)))
    done, rest = tile.split([settled, tile.shape[axis] - settled], axis)
    return done, rest.clone()


def _spans(length: int, tile: int) -> list[Span]:
    """As few as will do, and no longer than they need be. Only neighbours overlap.

    They start on even pixels where they can, so that a stride of 2 meets each tile alike.
    """
    overlap = round(tile * OVERLAP)
    count = max(1, math.ceil((length - overlap) / (tile - overlap)))
    side = min(length, STRIDE * math.ceil((length + (count - 1) * overlap) / count / STRIDE))
    starts = [2 * (n * (length - side) // (count - 1) // 2) for n in range(count - 1)]
    return [(start, start + side) for start in (*starts, length - side)]
