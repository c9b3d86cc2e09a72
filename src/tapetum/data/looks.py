"""A glance at a picture: enough to know that it is sound, and which others are like it."""

from dataclasses import dataclass

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps

from tapetum.data.exif import Capture, capture_of
from tapetum.data.pictures import Stored
from tapetum.data.scenes import OVERVIEW, Ground, Size

THUMBNAIL = 48


@dataclass(frozen=True, slots=True, eq=False)
class Look:
    size: Size
    thumbnail: np.ndarray  # (THUMBNAIL, THUMBNAIL) uint8 grey
    capture: Capture
    ground: Ground | None = None
    coverage: np.ndarray | None = (
        None  # (h, w) bool, coarse: where there is data, if not everywhere
    )
    notes: tuple[str, ...] = ()


def look_at(picture: Stored) -> Look:
    """All of the file is read, but a JPEG is decoded at down to an eighth of its size."""
    if raster := picture.raster():
        grey, coverage = (
            cv2.cvtColor(raster.overview(OVERVIEW), cv2.COLOR_RGB2GRAY),
            raster.coverage(),
        )
        if coverage is not None:
            coverage = None if coverage.all() else _shrunk(coverage.astype(np.float32), 128) > 0
        thumbnail = _shrunk(grey, THUMBNAIL)
        return Look(raster.size, thumbnail, raster.capture, raster.ground, coverage, raster.notes)
    with picture.image() as image:
        size = image.size[::-1]
        image.draft("L", (4 * THUMBNAIL, 4 * THUMBNAIL))
        is_on_its_side = image.format != "TIFF" and _orientation(image) > 4  # Pillow turns TIFFs
        capture = capture_of(image)
        ImageOps.exif_transpose(image, in_place=True)
        thumbnail = _shrunk(np.asarray(image.convert("L")), THUMBNAIL)
    return Look(size[::-1] if is_on_its_side else size, thumbnail, capture)


def _orientation(image: Image.Image) -> int:
    value = image.getexif().get(ExifTags.Base.Orientation)
    return value if isinstance(value, int) and value <= 8 else 1


def _shrunk(grey: np.ndarray, side: int) -> np.ndarray:
    return cv2.resize(grey, (side, side), interpolation=cv2.INTER_AREA)
