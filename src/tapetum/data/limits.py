"""The most that we take. Each limit is checked before the work that it bounds."""

from pathlib import Path

from tapetum.core.classes import IGNORE
from tapetum.core.errors import UserError

MOST_PIXELS = 300_000_000  # of a picture that is decoded whole
MOST_RASTER_PIXELS = 4_000_000_000  # of a TIFF, which is read by window; COCO's runs hold no more
MOST_LABEL_BYTES = 2_000_000_000  # of one label file
MOST_OBJECTS = 10_000_000  # in a dataset
MOST_OUTLINE = 2_000_000  # pixels around one polygon
MOST_CLASSES = IGNORE - 1
MOST_SWELLING = 1000  # of an archive, when it unpacks to over a gigabyte


def label_bytes(file: Path) -> bytes:
    if file.stat().st_size > MOST_LABEL_BYTES:
        raise UserError(f"{file} is over {MOST_LABEL_BYTES // 10**9} GB. Split it into several.")
    return file.read_bytes()


def check_pixels(name: object, size: tuple[int, int], most: int = MOST_PIXELS) -> None:
    if size[0] * size[1] > most:
        raise too_large(name, most)


def too_large(name: object, most: int = MOST_PIXELS) -> UserError:
    remedy = "Save it as a TIFF, or cut" if most == MOST_PIXELS else "Cut"
    return UserError(f"{name} has over {most // 10**6:,} million pixels. {remedy} it into parts.")
