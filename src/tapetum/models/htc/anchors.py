"""The anchors of a pyramid, and their overlaps with the few objects that lie near them."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from tapetum.core.boxes import area, overlap
from tapetum.core.tensors import constant
from tapetum.models.htc.fpn import STRIDES

RATIOS = (0.5, 1, 2)  # height over width
LEAST_IOU = 0.3  # overlaps below this may be left out


class Anchors:
    def __init__(
        self, pyramid: Sequence[Tensor], sizes: Tensor, sides: Sequence[int], cross_edges: bool
    ) -> None:
        """`sizes` are the pictures' (B, 2) heights and widths, and `sides` are in strides."""
        self.sizes, self.cross_edges = sizes, cross_edges
        self.grids = [_grid(x, stride, sides) for x, stride in zip(pyramid, STRIDES, strict=True)]
        self.boxes = torch.cat([grid.flatten(0, 2) for grid in self.grids])  # (N, 4)
        # Along one axis, how many cells apart an anchor and a box can lie and still reach the IoU.
        longest = max(sides) * math.sqrt(max(RATIOS))
        self.reach = math.ceil(longest * (0.5 / LEAST_IOU - 0.5) + 0.5)

    def usable(self) -> Tensor:
        """(B, N) bool: the anchors that each picture trains."""
        x1, y1, x2, y2 = self.boxes.T
        height, width = self.sizes.T[..., None]
        return self._fits(x1, x2, width) & self._fits(y1, y2, height)

    def overlaps(self, boxes: Tensor, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """The (T, K) IoUs of true boxes with the usable anchors around them, and their places."""
        height, width = self.sizes[pictures].T
        ious, places, first = [], [], pictures * len(self.boxes)
        for grid, stride in zip(self.grids, STRIDES, strict=True):
            rows, down, heights = self._axis(grid[:, 0, :, 1::2], boxes[:, 1::2], height, stride)
            columns, across, widths = self._axis(grid[0, :, :, ::2], boxes[:, ::2], width, stride)
            shared = down[:, :, None] * across[:, None]  # (T, rows, columns, A)
            both = (heights[:, :, None] * widths[:, None]).add_(area(boxes).view(-1, 1, 1, 1))
            ious.append((shared / both.sub_(shared)).flatten(1))
            shapes = torch.arange(grid.shape[2], device=boxes.device)
            row_starts = first[:, None] + rows * grid.shape[1] * grid.shape[2]
            within = (columns[..., None] * grid.shape[2] + shapes).flatten(1)
            places.append((row_starts[..., None] + within[:, None]).flatten(1))
            first = first + grid[..., 0].numel()
        return torch.cat(ious, 1), torch.cat(places, 1)

    def _axis(
        self, spans: Tensor, truth: Tensor, limit: Tensor, stride: int
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Given (cells, A, 2) anchors and (T, 2) true boxes along one axis, pick K cells for each.

        Returns those (T, K) cells, and their anchors' (T, K, A) overlaps and lengths.
        """
        count = min(2 * self.reach + 1, len(spans))
        first = ((truth.mean(1) / stride).round().long() - self.reach).clamp(0, len(spans) - count)
        cells = first[:, None] + torch.arange(count, device=truth.device)
        start, end = spans[cells].unbind(-1)
        shared = overlap(start, end, *truth.T[..., None, None])
        return cells, shared * self._fits(start, end, limit.view(-1, 1, 1)), end - start

    def _fits(self, start: Tensor, end: Tensor, limit: Tensor) -> Tensor:
        return (start < limit) if self.cross_edges else (start >= 0) & (end < limit)


def _grid(features: Tensor, stride: int, sides: Sequence[int]) -> Tensor:
    """The (H, W, A, 4) anchors of a (B, C, H, W) level."""
    halves = [(side / r**0.5 / 2, side * r**0.5 / 2) for r in RATIOS for side in sides]
    shapes = constant(tuple((-w, -h, w, h) for w, h in halves), features.device)
    rows, columns = (torch.arange(side, device=features.device) for side in features.shape[-2:])
    y, x = torch.meshgrid(rows, columns, indexing="ij")
    return (torch.stack([x, y, x, y], -1)[:, :, None] + shapes) * stride
