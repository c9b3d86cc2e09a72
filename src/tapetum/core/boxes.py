"""Boxes are (..., 4) tensors of x1, y1, x2, y2 in continuous pixels: pixel 0 spans 0 to 1."""

import math

import torch
from torch import Tensor

MOST_GROWTH = math.log(1000 / 16)


def encode(start: Tensor, goal: Tensor) -> Tensor:
    """The (..., 4) deltas, of centre and log size, that move `start` onto `goal`."""
    (centre, size), (goal_centre, goal_size) = _centre_and_size(start), _centre_and_size(goal)
    return torch.cat([(goal_centre - centre) / size, (goal_size / size).log()], -1)


def decode(start: Tensor, deltas: Tensor) -> Tensor:
    """Move boxes by their deltas: the inverse of `encode`."""
    centre, size = _centre_and_size(start)
    centre = centre + deltas[..., :2] * size
    half = size * deltas[..., 2:].clamp(-MOST_GROWTH, MOST_GROWTH).exp() / 2
    return torch.cat([centre - half, centre + half], -1)


def clip(boxes: Tensor, sizes: Tensor) -> Tensor:
    """Cut boxes to pictures of these (..., 2) heights and widths."""
    return boxes.clamp(min=0).minimum(sizes.flip(-1).tile(2))


def has_area(boxes: Tensor) -> Tensor:
    """(...) bool: which boxes are not empty."""
    return (boxes[..., 2:] > boxes[..., :2]).all(-1)


def area(boxes: Tensor) -> Tensor:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def overlap(start: Tensor, end: Tensor, other_start: Tensor, other_end: Tensor) -> Tensor:
    """The length that two stretches of one axis share."""
    return (end.minimum(other_end) - start.maximum(other_start)).clamp_(min=0)


def iou(boxes: Tensor, others: Tensor) -> Tensor:
    """The intersection over union of two sets of boxes that broadcast together."""
    across, down = (
        overlap(boxes[..., i], boxes[..., i + 2], others[..., i], others[..., i + 2])
        for i in (0, 1)
    )
    shared = across.mul_(down)
    return shared / (area(boxes) + area(others)).sub_(shared).clamp_(min=1e-6)


def _centre_and_size(boxes: Tensor) -> tuple[Tensor, Tensor]:
    return (boxes[..., :2] + boxes[..., 2:]) / 2, boxes[..., 2:] - boxes[..., :2]
