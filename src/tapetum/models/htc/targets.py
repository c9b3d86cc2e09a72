"""Which candidate boxes a head learns from, and what it should say of each.

No shape here depends on a tensor's values, so a GPU never waits for the host.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from tapetum.core.batch import Objects
from tapetum.core.boxes import encode
from tapetum.core.ranks import per
from tapetum.core.tensors import constant, rows_to_compute

NEGATIVE, IGNORED = -1, -2
OBJECTS_AT_ONCE = 512
GRADES = 2**25  # a float32 IoU over 0.25 is a whole number of these

Overlaps = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]
"""Maps (T, 4) true boxes and their pictures to (T, K) IoUs, and those candidates' flat places."""


class Sampled(NamedTuple):
    rows: Tensor  # (B, S) candidates, positives first
    owners: Tensor  # (B, S): an object, NEGATIVE, or IGNORED where candidates ran out


def assign(overlaps: Overlaps, objects: Objects, usable: Tensor, low: float, high: float) -> Tensor:
    """Give each of (B, N) candidates the number of an object, or NEGATIVE, or IGNORED.

    A candidate is positive from IoU `high` and negative below `low`. Each object also rescues
    the candidates that tie for its best IoU, if that reaches `low`. A claim on a candidate holds
    its strength and its object in one number, so the largest claim names the owner.
    """
    count = len(objects.boxes)
    claims = torch.zeros_like(usable, dtype=torch.long)
    for first in range(0, count, OBJECTS_AT_ONCE):
        some = slice(first, first + OBJECTS_AT_ONCE)
        ious, places = overlaps(objects.boxes[some], objects.pictures[some])
        pairs = rows_to_compute(ious >= low)
        claimants, iou = pairs // ious.shape[1], ious.flatten()[pairs]
        strength = (torch.where(iou == ious.amax(1)[claimants], 2, iou) * GRADES).long()
        claim = (strength * count + first + claimants) * (iou >= low)
        claims.view(-1).scatter_reduce_(0, places.flatten()[pairs], claim, "amax")
    others = torch.where(claims == 0, NEGATIVE, IGNORED)
    owners = torch.where(claims // count / GRADES >= high, claims % count, others)
    return owners.masked_fill_(~usable, IGNORED)


def sample(owners: Tensor, total: int, positives: int) -> Sampled:
    """Draw at most `positives` of each picture's positives, and fill `total` with negatives."""
    luck, count = torch.rand(owners.shape, device=owners.device), owners.shape[1]
    lucky = torch.where(owners >= 0, luck, -1).topk(min(positives, count))
    bonus = torch.zeros_like(luck).scatter_(
        1, lucky.indices, (3 + lucky.values) * (lucky.values >= 0)
    )
    priority, rows = (torch.where(owners == NEGATIVE, luck, -1) + bonus).topk(min(total, count))
    return Sampled(rows, owners.gather(1, rows).masked_fill_(priority < 0, IGNORED))


def box_loss(
    deltas: Tensor,
    boxes: Tensor,
    owners: Tensor,
    objects: Objects,
    stds: tuple[float, ...] = (1, 1, 1, 1),
    beta: float = 1,
) -> Tensor:
    """Smooth L1 of the positives' (..., 4) deltas, over the number of all sampled boxes."""
    goals = encode(boxes, objects.boxes[owners.clamp(min=0)]) / constant(stds, boxes.device)
    goals = torch.where(owners[..., None] >= 0, goals, deltas.detach())
    total = F.smooth_l1_loss(deltas, goals, beta=beta, reduction="sum")
    return per(total, (owners != IGNORED).sum())


def mask_targets(objects: Objects, owners: Tensor, boxes: Tensor, side: int) -> Tensor:
    """(P, side, side) bool: each owner's mask, sampled bilinearly within a (P, 4) box."""
    corners = objects.boxes.long()
    sizes = corners[:, 2:] - corners[:, :2]
    areas = sizes[:, 0] * sizes[:, 1]
    starts = (areas.cumsum(0) - areas)[owners]
    size = sizes[owners, :, None, None]  # (P, xy, 1, 1)

    steps = (torch.arange(side, device=boxes.device) + 0.5) / side
    points = torch.lerp(boxes[:, :2, None], boxes[:, 2:, None], steps)
    points = (points - corners[owners, :2, None] - 0.5)[..., None]  # (P, xy, side, 1)
    taps = points.floor().long() + torch.arange(2, device=boxes.device)  # (P, xy, side, 2)
    weight_x, weight_y = ((1 - (points - taps).abs()) * (taps >= 0) * (taps < size)).unbind(1)
    x, y = taps.minimum(size - 1).clamp(min=0).unbind(1)

    rows = starts[:, None, None] + y * size[:, 0]
    pixels = objects.pixels[rows[..., None, None] + x[:, None, None]]  # (P, side, 2, side, 2)
    return (pixels * weight_y[..., None, None] * weight_x[:, None, None]).sum((2, 4)) >= 0.5
