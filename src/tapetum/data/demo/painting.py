"""The canvas and shapes of the demo scenes.

A point is a complex number x + yj in pixels, so a product turns and scales a shape and a sum
moves it. A shape is the (N,) corners of a polygon. A colour is (3,) RGB from 0 to 255.
"""

import cv2
import numpy as np
from numpy.random import Generator

SUBPIXELS = 3  # odd, so that one subpixel lies at each pixel's centre
CIRCLE = np.exp(2j * np.pi * np.arange(24) / 24)
BLACK, GLASS, WHITE = np.array([[28.0, 28, 32], [44, 60, 76], [236, 234, 226]])
GREYS = [(92, 94, 100), (122, 120, 118), (150, 146, 138), (108, 112, 120)]
LEAVES = [(62, 104, 52), (88, 120, 58), (58, 92, 70), (132, 126, 62), (146, 104, 60)]
PAINTS = [(228, 228, 224), (176, 182, 190), (180, 58, 50), (62, 100, 164), (214, 176, 76)]
WALLS = [(196, 178, 150), (160, 100, 80), (146, 150, 158), (214, 208, 198), (132, 156, 180)]


class Canvas:
    """A picture and its labels, painted together at a finer resolution for smooth edges."""

    def __init__(self, height: int, width: int) -> None:
        self.height, self.width = height, width
        self.colours = np.zeros((height * SUBPIXELS, width * SUBPIXELS, 4), np.uint8)  # RGB, grain
        self.fine_labels = np.zeros(self.colours.shape[:2], np.uint8)

    @property
    def labels(self) -> np.ndarray:
        """(H, W) uint8: the label at each pixel's centre."""
        return self.fine_labels[SUBPIXELS // 2 :: SUBPIXELS, SUBPIXELS // 2 :: SUBPIXELS]

    def paint(
        self, shapes: np.ndarray, colour: np.ndarray, label: int | None = None, grain: int = 3
    ) -> None:
        """Fill a shape, or (..., N) separate ones, with `grain` percent of texture."""
        polygons = _polygons(shapes)
        cv2.fillPoly(self.colours, polygons, (*colour.tolist(), grain))
        if label is not None:
            cv2.fillPoly(self.fine_labels, polygons, (label,))

    def shade(self, shape: np.ndarray, light: float) -> None:
        """Leave only this share of the light inside a shape."""
        polygons = _polygons(shape)
        left, top = polygons[0].min(0).clip(0).tolist()
        right, bottom = (polygons[0].max(0) + 1).clip(0).tolist()
        region = self.colours[top:bottom, left:right]
        if region.size:
            inside = np.zeros(region.shape[:2], np.uint8)
            cv2.fillPoly(inside, polygons, (1,), offset=(-left, -top))
            cv2.copyTo(cv2.convertScaleAbs(region, alpha=light), inside, region)

    def foliage(
        self, rng: Generator, centres: np.ndarray, radius: float, sun: complex, label: int
    ) -> None:
        """Paint a tree's crown as clumps at (K,) centres, lit from the unit direction `sun`."""
        colour = pick(rng, LEAVES)
        for reach, light in (1, 0.7), (0.76, 0.95), (0.42, 1.2):
            for centre in centres + radius * sun * (1 - reach) * 0.6:
                clump = CIRCLE * rng.uniform(0.82, 1.1, len(CIRCLE)) * radius * reach
                self.paint(centre + clump, colour * light, label, grain=20)

    def develop(self, rng: Generator) -> np.ndarray:
        """The (H, W, 3) uint8 picture, with its textures, under uneven and tinted light."""
        size = self.height, self.width
        flat = cv2.resize(self.colours, size[::-1], interpolation=cv2.INTER_AREA)
        texture = 0.5 * (noise(rng, *size, 1) + noise(rng, *size, 2) + noise(rng, *size, 9))
        light = (1 + texture * flat[..., 3] / 100) * (1 + 0.06 * noise(rng, *size, 70))
        tint = rng.uniform(0.85, 1.1) * (1 + rng.uniform(-0.08, 0.08) * np.array([1, 0, -1]))
        picture = flat[..., :3] * light[..., None] * tint.astype(np.float32)
        return picture.clip(0, 255).astype(np.uint8)


def noise(rng: Generator, height: int, width: int, cell: int) -> np.ndarray:
    """(H, W) float32 of about unit spread, in blotches about `cell` pixels across."""
    coarse = rng.standard_normal((height // cell + 2, width // cell + 2), np.float32)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def pick(rng: Generator, palette: list[tuple[int, int, int]]) -> np.ndarray:
    """A colour near one of the palette's."""
    return np.array(palette[rng.integers(len(palette))]) * rng.uniform(0.85, 1.1) + rng.normal(
        0, 3, 3
    )


def box(left: float, top: float, right: float, bottom: float) -> np.ndarray:
    return np.array([left + top * 1j, right + top * 1j, right + bottom * 1j, left + bottom * 1j])


def oval(centre: complex, half_width: float, half_height: float) -> np.ndarray:
    return centre + CIRCLE.real * half_width + CIRCLE.imag * half_height * 1j


def mirrored(*half: complex) -> np.ndarray:
    """The shape that these points make with their mirror image across the x axis."""
    return np.concatenate([half, np.conj(half[::-1])])


def repeated(shape: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """(..., N): a copy of the shape at each of the (...) offsets."""
    return shape + offsets[..., None]


def _polygons(shapes: np.ndarray) -> list[np.ndarray]:
    corners = (shapes * SUBPIXELS).view(np.float64).astype(np.int32)
    return list(corners.reshape(-1, shapes.shape[-1], 2))
