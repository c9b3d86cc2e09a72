"""Which candidate boxes a head learns from, and what it should say of each."""

from typing import NamedTuple

import torch
from torch import Tensor
from torchvision.ops import box_iou

from tapetum.core.batch import Objects

NEGATIVE, IGNORED = -1, -2
IOUS_AT_ONCE = 2**22


class Sampled(NamedTuple):
    rows: Tensor  # (S,) candidates, positives first
    owners: Tensor  # (P,) the true box of each positive


def assign(candidates: Tensor, truth: Tensor, low: float, high: float) -> Tensor:
    """Give each of (N, 4) candidates the index of a true box, or NEGATIVE, or IGNORED.

    A candidate is positive from IoU `high` and negative below `low`. Each true box also rescues
    the candidates that tie for its best IoU, if that reaches `low`.
    """
    best = candidates.new_zeros(len(candidates))
    nearest = torch.zeros_like(best, dtype=torch.long)
    rescuer = torch.full_like(nearest, NEGATIVE)
    if not len(candidates):
        return nearest
    chunk = max(1, IOUS_AT_ONCE // len(candidates))
    for first in range(0, len(truth), chunk):
        iou = box_iou(truth[first : first + chunk], candidates)  # (chunk, N)
        value, index = iou.max(0)
        nearest = torch.where(value > best, first + index, nearest)
        best = best.maximum(value)
        boxes, rescued = (iou >= iou.amax(1, keepdim=True).clamp(min=low)).nonzero().T
        rescuer.scatter_reduce_(0, rescued, first + boxes, "amax")
    owners = torch.where(best >= high, nearest, torch.where(best < low, NEGATIVE, IGNORED))
    return torch.where(rescuer >= 0, rescuer, owners)


def sample(owners: Tensor, total: int, positives: int) -> Sampled:
    """Draw at most `positives` positive candidates, and fill up to `total` with negatives."""
    positive = _draw(owners >= 0, positives)
    negative = _draw(owners == NEGATIVE, total - len(positive))
    return Sampled(torch.cat([positive, negative]), owners[positive])


def _draw(eligible: Tensor, most: int) -> Tensor:
    rows = eligible.nonzero()[:, 0]
    return rows[torch.randperm(len(rows), device=rows.device)[:most]]


def mask_targets(objects: Objects, owners: Tensor, boxes: Tensor, side: int) -> Tensor:
    """(P, side, side) bool: each owner's mask, sampled bilinearly within a (P, 4) box."""
    corners = objects.boxes.long()
    sizes = corners[:, 2:] - corners[:, :2]
    areas = sizes.prod(1)
    starts = (areas.cumsum(0) - areas)[owners]
    size = sizes[owners, :, None, None]  # (P, xy, 1, 1)

    steps = (torch.arange(side, device=boxes.device) + 0.5) / side
    points = torch.lerp(boxes[:, :2, None], boxes[:, 2:, None], steps)
    points = (points - corners[owners, :2, None] - 0.5)[..., None]  # (P, xy, side, 1)
    taps = points.floor().long() + torch.arange(2, device=boxes.device)  # (P, xy, side, 2)
    weight_x, weight_y = ((1 - (points - taps).abs()) * (taps >= 0) * (taps < size)).unbind(1)
    x, y = taps.clamp(min=0).minimum(size - 1).unbind(1)

    rows = starts[:, None, None] + y * size[:, 0]
    pixels = objects.pixels[rows[..., None, None] + x[:, None, None]]  # (P, side, 2, side, 2)
    return (pixels * weight_y[..., None, None] * weight_x[:, None, None]).sum((2, 4)) >= 0.5
