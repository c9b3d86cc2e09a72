"""What a model says of one picture, at that picture's own size."""

from dataclasses import dataclass

import numpy as np

from tapetum.core.classes import Category
from tapetum.data.dataset import Instance


@dataclass(frozen=True)
class Instances:
    """From HTC. An instance's `label` is its place in `classes`."""

    instances: list[Instance]  # best first
    classes: tuple[Category, ...]


@dataclass(frozen=True)
class Segmentation:
    """From NightFormer."""

    labels: np.ndarray  # (H, W) uint8 places in `classes`
    classes: tuple[Category, ...]


@dataclass(frozen=True)
class Relit:
    """From the enhancer or the darkener."""

    pixels: np.ndarray  # (H, W, 3) uint8


Result = Instances | Segmentation | Relit
