"""RoIAlign, aligned and with adaptive sampling, from (B, C, H / stride, W / stride) levels.

Both classes map (R, 4) boxes and their (R,) pictures to (R, C, side, side) features, which are
aligned at `side * pool` and then averaged.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F
from torchvision.ops import roi_align

from tapetum.core.boxes import area


class KernelAlign:
    """torchvision's operator. Each level is given every box, emptied unless it belongs there."""

    def __init__(self, levels: Sequence[Tensor], strides: Sequence[int]) -> None:
        self.levels = [x.to(torch.float32, memory_format=torch.contiguous_format) for x in levels]
        self.strides = strides

    def __call__(self, boxes: Tensor, pictures: Tensor, side: int, pool: int = 1) -> Tensor:
        homes, parts = level_of(boxes, len(self.levels))[:, None], []
        for level, (features, stride) in enumerate(zip(self.levels, self.strides, strict=True)):
            rois = torch.cat([pictures[:, None], boxes * (homes == level)], 1)
            parts.append(roi_align(features, rois, side * pool, 1 / stride, aligned=True))
        aligned = sum(parts[1:], parts[0])
        return F.avg_pool2d(aligned, pool) if pool > 1 else aligned


class BagAlign:
    """Several times faster on a CPU: each bin is a weighted sum of pixels, an `embedding_bag`."""

    def __init__(self, levels: Sequence[Tensor], strides: Sequence[int]) -> None:
        rows = [level.permute(0, 2, 3, 1).flatten(0, 2) for level in levels]
        self.pixels = torch.cat(rows).float()
        starts = [sum(map(len, rows[:level])) for level in range(len(rows))]
        self.layout = torch.tensor(
            [(s, *x.shape[-2:], k) for s, x, k in zip(starts, levels, strides, strict=True)],
            device=self.pixels.device,
        )

    def __call__(self, boxes: Tensor, pictures: Tensor, side: int, pool: int = 1) -> Tensor:
        if not len(boxes):
            return self.pixels[:0, :, None, None].expand(-1, -1, side, side)
        start, height, width, stride = self.layout[level_of(boxes, len(self.layout))].T
        x1, y1, x2, y2 = boxes.T / stride - 0.5
        top, down, weight_y = _taps(y1, y2, height, side, pool)
        left, across, weight_x = _taps(x1, x2, width, side, pool)

        # Pair every row tap with the column taps of its box's bins: one bag for each bin.
        corner = (start + pictures * height * width)[:, None] + top * width[:, None]
        corner = (corner[:, :, None] + left[:, None]).flatten()
        counts = (down[:, :, None] * across[:, None]).flatten()
        offsets = counts.cumsum(0) - counts
        bag = torch.repeat_interleave(counts)
        within = torch.arange(len(bag), device=bag.device) - offsets[bag]
        row_bin = bag // side
        roi = row_bin // side
        column_bin = bag + (roi - row_bin) * side
        columns = across.flatten()[column_bin]
        dy = within // columns
        dx = within - dy * columns
        sums = F.embedding_bag(
            corner[bag] + dy * width[roi] + dx,
            self.pixels,
            offsets,
            mode="sum",
            per_sample_weights=weight_y[row_bin, dy] * weight_x[column_bin, dx],
        )
        return sums.view(len(boxes), side, side, -1).permute(0, 3, 1, 2)


def level_of(boxes: Tensor, levels: int) -> Tensor:
    """(R,) long: the level that each box reads, 0 being the finest."""
    return (area(boxes).sqrt() / 56 + 1e-6).log2().floor().clamp(0, levels - 1).long()


def _taps(
    start: Tensor, end: Tensor, length: Tensor, side: int, pool: int
) -> tuple[Tensor, Tensor, Tensor]:
    """Along one axis, each bin's first pixel, its count of pixels, and their weights.

    The shapes are (R, side), (R, side) and (R * side, most pixels).
    """
    start, length = start[:, None, None], length[:, None, None]
    step = (end[:, None, None] - start) / side
    samples = (step / pool).ceil().clamp(min=1) * pool
    nth = torch.arange(int(samples.max()), device=start.device)
    bins = torch.arange(side, device=start.device)[:, None]
    points = start + step * (bins + (nth.minimum(samples - 1) + 0.5) / samples)  # (R, side, most)
    share = ((nth < samples) & (points >= -1) & (points <= length)) / samples
    points = points.clamp(min=0).minimum(length - 1)
    low = points.long()
    first, fraction = low[..., 0], points - low
    low = low - first[..., None]
    weights = points.new_zeros(*first.shape, len(nth) + 2)
    weights.scatter_add_(2, low, share * (1 - fraction)).scatter_add_(2, low + 1, share * fraction)
    return first, points[..., -1].ceil().long() - first + 1, weights.flatten(0, 1)
