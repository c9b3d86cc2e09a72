"""An open picture, of any size. Pixels are (H, W, 3) uint8 RGB, upright as a viewer shows them."""

from typing import Any, NamedTuple

import cv2
import numpy as np

from tapetum.data.exif import Capture

OVERVIEW = 1024  # the side of the overview from which a scene's statistics are taken

Size = tuple[int, int]  # height and width
Window = tuple[int, int, int, int]  # x1, y1, x2, y2


class Ground(NamedTuple):
    """Where a scene lies on Earth."""

    crs: Any  # rasterio's
    transform: Any  # affine, from x and y in pixels; (0, 0) is the first pixel's outer corner


class Scene:
    """One that is in memory. `Raster` reads a file by window."""

    ground: Ground | None = None
    has_nodata = False
    levels: tuple[float, float] | None = None  # the deep values that became 0 and 255
    notes: tuple[str, ...] = ()  # what opening it decided

    def __init__(self, pixels: np.ndarray, capture: Capture | None = None, name: str = "") -> None:
        self._pixels, self.capture, self.name = pixels, capture or Capture(), name
        self.size: Size = pixels.shape[:2]

    def read(self, window: Window | None = None) -> np.ndarray:
        """Black where there is no data."""
        return self._pixels[slices(window)] if window else self._pixels

    def valid(self, window: Window | None = None) -> np.ndarray | None:
        """(h, w) bool: where there is data. None means everywhere."""
        return None

    def overview(self, side: int) -> np.ndarray:
        """The whole scene, with no side over `side`."""
        return resize(self._pixels, min(1, side / max(self.size)))


def slices(window: Window) -> tuple[slice, slice]:
    x1, y1, x2, y2 = window
    return np.s_[y1:y2, x1:x2]


def shared(first: Window, second: Window) -> Window | None:
    x1, y1, x2, y2 = *map(max, first[:2], second[:2]), *map(min, first[2:], second[2:])
    return (x1, y1, x2, y2) if x1 < x2 and y1 < y2 else None


def scaled(size: Size, scale: float) -> Size:
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def resize(pixels: np.ndarray, scale: float, size: Size | None = None) -> np.ndarray:
    """Resize the one way that both training and prediction do, if need be to an exact size."""
    size = size or scaled(pixels.shape[:2], scale)
    if size == pixels.shape[:2]:
        return pixels
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    return cv2.resize(pixels, size[::-1], interpolation=method)
