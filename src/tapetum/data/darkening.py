"""Darken stored pictures by the benchmark camera."""

import numpy as np

from tapetum.core import camera
from tapetum.core.tensors import to_pixels, to_tensor


def darken_pixels(pixels: np.ndarray, stops: float, name: str) -> np.ndarray:
    """Darken (H, W, 3) uint8 pixels. The noise depends on `name` and `stops` alone."""
    return to_pixels(camera.darken(to_tensor(pixels), stops, name)) if stops else pixels
