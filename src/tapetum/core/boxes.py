"""Boxes are (N, 4) tensors of x1, y1, x2, y2 in continuous pixels: pixel 0 spans 0 to 1."""

import math

import torch
from torch import Tensor

MOST_GROWTH = math.log(1000 / 16)


def encode(start: Tensor, goal: Tensor) -> Tensor:
    """The (N, 4) deltas, of centre and log size, that move `start` onto `goal`."""
    (centre, size), (goal_centre, goal_size) = _centre_and_size(start), _centre_and_size(goal)
    return torch.cat([(goal_centre - centre) / size, (goal_size / size).log()], 1)


def decode(start: Tensor, deltas: Tensor) -> Tensor:
    """Move boxes by their deltas: the inverse of `encode`."""
    centre, size = _centre_and_size(start)
    centre = centre + deltas[:, :2] * size
    half = size * deltas[:, 2:].clamp(-MOST_GROWTH, MOST_GROWTH).exp() / 2
    return torch.cat([centre - half, centre + half], 1)


def clip(boxes: Tensor, size: tuple[int, int]) -> Tensor:
    """Cut boxes to a picture of this height and width."""
    height, width = size
    return boxes.clamp(min=0).minimum(boxes.new_tensor([width, height, width, height]))


def has_area(boxes: Tensor) -> Tensor:
    """(N,) bool: which boxes are not empty."""
    return (boxes[:, 2:] > boxes[:, :2]).all(1)


def _centre_and_size(boxes: Tensor) -> tuple[Tensor, Tensor]:
    return (boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]
