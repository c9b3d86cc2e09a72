"""Do the labels still hold after a learned darkener has repainted the pictures?

Dim light alone hides some objects, so each figure stands beside that of the camera model at the
same mean brightness. Only the excess is the darkener's doing.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import cv2
import numpy as np

from tapetum.core.progress import progress
from tapetum.data.darkening import darken_pixels
from tapetum.data.dataset import Dataset, Sample
from tapetum.evaluation.scorer import Scores

MOST_PICTURES = 100
FADED_BELOW = 0.3  # correlation
MOST_EXCESS = 0.05
MOST_SHIFT = 0.5  # pixels
WINDOW = 32

Box = tuple[int, int, int, int]


@dataclass(frozen=True)
class Suspect:
    """A faded object or a likely invention."""

    clear: Sample
    dark: Sample
    box: Box
    value: float  # an object's correlation, or a window's residual over the picture's median


@dataclass(frozen=True)
class Audit:
    scores: Scores
    warnings: list[str]
    faded: list[Suspect]  # worst first
    invented: list[Suspect]


def audit(clear: Dataset, dark: Dataset) -> Audit:
    """Compare evenly spaced pictures of a dataset with their darkened twins."""
    pairs = list(zip(clear.samples, dark.samples, strict=True))
    pairs = pairs[:: -(-len(pairs) // MOST_PICTURES)]
    shifts, levels, objects, windows, faded = [], [], [], [], []
    for before, after in progress(pairs, "auditing"):
        pixels, dark_pixels = before.picture.pixels(), after.picture.pixels()
        if pixels.shape != dark_pixels.shape:
            raise ValueError(f"Darkening changed the size of {before.name}.")
        stops = equal_stops(pixels, float(dark_pixels.mean()))
        grey, darkened = _grey(pixels), _grey(dark_pixels)
        by_camera = _grey(darken_pixels(pixels, stops, before.name))
        shifts.append(shift(grey, darkened))
        levels.append(float(dark_pixels.mean()))
        for each in before.instances:
            box = each.mask.bounds
            ours, theirs = correlation(grey, darkened, box), correlation(grey, by_camera, box)
            objects.append((each, ours < FADED_BELOW, theirs < FADED_BELOW))
            if ours < FADED_BELOW:
                faded.append(Suspect(before, after, box, ours))
        windows += [Suspect(before, after, *found) for found in inventions(grey, darkened)]

    sizes = {"small": (0, 32**2), "medium": (32**2, 96**2), "large": (96**2, np.inf)}
    scores = {
        "pictures": len(pairs),
        "mean_level": fmean(levels),
        "largest_shift": max(shifts),
        "invented_windows": len(windows),
        **_shares(objects),
        "by_class": {
            category.name: _shares([row for row in objects if row[0].label == label])
            for label, category in enumerate(clear.classes)
        },
        "by_size": {
            name: _shares([row for row in objects if low <= row[0].mask.area < high])
            for name, (low, high) in sizes.items()
        },
    }
    faded.sort(key=lambda suspect: suspect.value)
    windows.sort(key=lambda suspect: -suspect.value)
    return Audit(scores, _warnings(scores), faded, windows)


def equal_stops(pixels: np.ndarray, level: float) -> float:
    """The darkness at which the benchmark camera gives this mean level."""
    thumbnail = pixels[:: 1 + len(pixels) // 48, :: 1 + pixels.shape[1] // 48]
    low, high = 0.0, 12.0
    for _ in range(9):
        stops = (low + high) / 2
        is_brighter = darken_pixels(thumbnail, stops, "").mean() > level
        low, high = (stops, high) if is_brighter else (low, stops)
    return stops


def shift(clear: np.ndarray, dark: np.ndarray) -> float:
    """How far one (H, W) grey picture lies from the other, by phase correlation."""
    height, width = (min(side, 512) // 2 * 2 for side in clear.shape)
    if min(height, width) < WINDOW or not (
        np.ptp(clear[:height, :width]) and np.ptp(dark[:height, :width])
    ):
        return 0.0
    # OpenCV reports a false half pixel if it pads to an odd size, so pad to an even one.
    padded = np.zeros((2, 512, 512), np.float32)
    for canvas, part in zip(padded, (clear[:height, :width], dark[:height, :width]), strict=True):
        canvas[:height, :width] = (part - part.mean()) * np.outer(
            np.hanning(height), np.hanning(width)
        )
    return math.hypot(*cv2.phaseCorrelate(padded[0], padded[1])[0])


def correlation(clear: np.ndarray, dark: np.ndarray, box: Box) -> float:
    """Pearson's, over a box grown by two pixels. It is 0 if either picture is constant there."""
    x1, y1, x2, y2 = box
    a, b = (grey[max(y1 - 2, 0) : y2 + 2, max(x1 - 2, 0) : x2 + 2] for grey in (clear, dark))
    return float(np.corrcoef(a.ravel(), b.ravel())[0, 1]) if np.ptp(a) and np.ptp(b) else 0.0


def inventions(clear: np.ndarray, dark: np.ndarray) -> list[tuple[Box, float]]:
    """Windows that `dark = α·clear + β` fits over four times worse than the median window."""
    rows, columns = (side // WINDOW for side in clear.shape)
    if not rows or not columns:
        return []
    shape, within = (rows, WINDOW, columns, WINDOW), (1, 3)
    x, y = (grey[: rows * WINDOW, : columns * WINDOW].reshape(shape) for grey in (clear, dark))
    x, y = x - x.mean(within, keepdims=True), y - y.mean(within, keepdims=True)
    slope = (x * y).sum(within, keepdims=True) / ((x * x).sum(within, keepdims=True) + 1e-6)
    residual = cv2.blur((y - slope * x).reshape(rows * WINDOW, -1), (3, 3)).reshape(shape)
    error = np.sqrt((residual**2).mean(within))
    ratio = error / max(np.median(error), 0.1)  # rounding to 8 bits leaves about 0.1
    return [
        ((x * WINDOW, y * WINDOW, (x + 1) * WINDOW, (y + 1) * WINDOW), float(ratio[y, x]))
        for y, x in np.argwhere(ratio > 4).tolist()
    ]


def _grey(pixels: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(pixels.astype(np.float32), cv2.COLOR_RGB2GRAY)


def _shares(objects: Sequence[tuple[object, bool, bool]]) -> Scores:
    if not objects:
        return {"objects": 0}
    ours, theirs = fmean(row[1] for row in objects), fmean(row[2] for row in objects)
    return {
        "objects": len(objects),
        "faded": ours,
        "faded_by_camera": theirs,
        "excess": ours - theirs,
    }


def _warnings(scores: Scores) -> list[str]:
    warnings = []
    if scores.get("excess", 0) > MOST_EXCESS:
        warnings.append(
            f"The darkener fades {scores['faded']:.0%} of objects, where dim light alone fades "
            f"{scores['faded_by_camera']:.0%}. Train it for longer, or draw on its pictures less."
        )
    if scores["largest_shift"] >= MOST_SHIFT:
        warnings.append(f"The darkener moves a picture by {scores['largest_shift']:.1f} pixels.")
    return warnings
