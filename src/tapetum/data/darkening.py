"""Darken stored pictures by the benchmark camera."""

import numpy as np

from tapetum.core import camera
from tapetum.core.tensors import to_pixels, to_tensor

AT_ONCE = 2**26  # pixels


def darken_pixels(pixels: np.ndarray, stops: float, name: str) -> np.ndarray:
    """Darken (H, W, 3) uint8 pixels. The noise depends on `name` and `stops` alone."""
    rows = max(1, AT_ONCE // pixels.shape[1])
    if stops and len(pixels) > rows:
        tops = range(0, len(pixels), rows)
        return np.concatenate(
            [darken_pixels(pixels[n : n + rows], stops, f"{name} {n}") for n in tops]
        )
    return to_pixels(camera.darken(to_tensor(pixels), stops, name)) if stops else pixels
