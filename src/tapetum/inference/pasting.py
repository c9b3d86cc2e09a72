"""From a tile's detections to objects in the scene's own pixels."""

from collections.abc import Iterator

import cv2
import numpy as np

from tapetum.core.detections import Detections
from tapetum.data.dataset import Instance
from tapetum.data.mask import Mask
from tapetum.data.scenes import Scene, Size, Window, slices


def placed(found: Detections, seen: Size, window: Window, scene: Scene) -> Iterator[Instance]:
    """`seen` is the size that the window was shown at. What lies mostly on nodata is dropped."""
    corner, valid = np.tile(window[:2], 2), scene.valid(window) if len(found.boxes) else None
    boxes = found.boxes.cpu().numpy() * np.tile(np.subtract(window[2:], window[:2]) / seen[::-1], 2)
    rows = found.labels.tolist(), found.masks.cpu().numpy(), boxes, found.scores.tolist()
    for label, chances, box, score in zip(*rows, strict=True):
        patch, (x1, y1) = paste(chances, box, (window[3] - window[1], window[2] - window[0]))
        area = np.count_nonzero(patch)
        if valid is not None:
            patch &= valid[slices((x1, y1, x1 + patch.shape[1], y1 + patch.shape[0]))]
        if 2 * np.count_nonzero(patch) > area:
            mask = Mask.from_patch(patch, window[0] + x1, window[1] + y1, scene.size)
            yield Instance(label, mask, tuple((box + corner).round(2).tolist()), score=score)


def paste(chances: np.ndarray, box: np.ndarray, size: Size) -> tuple[np.ndarray, list[int]]:
    """Stretch (M, M) probabilities over a box, bilinearly, and keep the pixels from one half.

    Returns them as a patch, with the x and y of its corner.
    """
    corner = np.floor(box[:2]).clip(0, np.subtract(size[::-1], 1)).astype(int)
    sides = (np.ceil(box[2:]).clip(corner + 1, size[::-1]) - corner).astype(int)
    step = len(chances) / (box[2:] - box[:2])
    start = (corner + 0.5 - box[:2]) * step - 0.5
    matrix = np.column_stack([np.diag(step), start])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(chances, matrix, sides.tolist(), flags=flags) >= 0.5, corner.tolist()
