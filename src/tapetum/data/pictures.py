"""Lazy handles on pictures."""

import warnings
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from tapetum.core.errors import UserError
from tapetum.data.exif import capture_of
from tapetum.data.limits import MOST_PIXELS, check_pixels, too_large
from tapetum.data.scenes import Scene

if TYPE_CHECKING:
    from tapetum.data.rasters import Raster

WORLD_FILES = ".jgw", ".pgw", ".tfw"
FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP")  # some of Pillow's others run programs

Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS and max(Image.MAX_IMAGE_PIXELS, MOST_PIXELS)
# We check sizes ourselves, and a picture needs neither sound EXIF nor a place on Earth.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", module="PIL.TiffImagePlugin")
warnings.filterwarnings("ignore", "Dataset has no geotransform|The dataset's nodata attribute")


class Picture(Hashable, Protocol):
    def open(self) -> Scene: ...

    def pixels(self) -> np.ndarray:
        """(H, W, 3) uint8 RGB."""

    def values(self) -> np.ndarray:
        """The (H, W) numbers of a label picture: a palette's indices, never its colours."""

    def encoded(self, as_values: bool = False) -> bytes:
        """A file that Pillow opens to the same pixels, or to the same values."""


@dataclass(frozen=True, slots=True)
class Stored:
    """An encoded picture: a whole file, or a stretch of a shard."""

    path: Path
    offset: int = 0
    length: int = -1
    bands: tuple[int, ...] | None = None  # of a raster: those that are red, green and blue

    def open(self) -> Scene:
        if raster := self.raster():
            return raster
        with self.image() as image:
            scene = Scene(upright_pixels(image), capture_of(image), self.path.name)
        if self.length < 0 and any(self.path.with_suffix(end).exists() for end in WORLD_FILES):
            scene.notes = ("A world file is not read. For results on the ground, save a GeoTIFF.",)
        return scene

    def pixels(self) -> np.ndarray:
        return self.open().read()

    def values(self) -> np.ndarray:
        """Where a label picture holds colours, these are (H, W, 3)."""
        if raster := self.raster():
            values = raster.values()
        else:
            with self.image() as image:
                if image.format == "JPEG":
                    raise UserError(f"{self.path} is a JPEG, which blurs labels. Export it as PNG.")
                ImageOps.exif_transpose(image, in_place=True)
                values = np.asarray(image.convert("L") if image.mode in {"1", "LA"} else image)
        if values.ndim == 3 and (values[..., 1:3] == values[..., :1]).all():
            return values[..., 0]
        return values if values.ndim == 2 else values[..., :3]

    def encoded(self, as_values: bool = False) -> bytes:
        if self.raster():
            return encode(self.values() if as_values else self.pixels())
        return self.read_bytes()

    def read_bytes(self, most: int = -1) -> bytes:
        try:
            with self.path.open("rb") as file:
                file.seek(self.offset)
                return file.read(self.length if most < 0 else most)
        except OSError as error:
            raise UserError(f"Cannot read {self.path} ({error.strerror}). Restore it.") from error

    def raster(self) -> "Raster | None":
        """Pillow knows no ground, and would cut deep colour to 8 bits and lose its dark detail."""
        start = self.read_bytes(25) if self.length < 0 else b""
        is_tiff, is_deep_png = start[:2] in {b"II", b"MM"}, start[1:4] + start[24:] == b"PNG\x10"
        if not (is_tiff or is_deep_png):
            return None
        from tapetum.data.rasters import Raster  # GDAL is slow to import

        raster = Raster(self.path, "GTiff" if is_tiff else "PNG", self.bands)
        is_big = b"+" in start[2:4]  # Pillow reads only some BigTIFFs
        return None if raster.is_photo and not (self.bands or is_big) else raster

    @contextmanager
    def image(self) -> Iterator[Image.Image]:
        """Opened, and not yet decoded. What then goes wrong is blamed on the file."""
        try:  # given a path, Pillow maps a plain TIFF into memory, and scrambles a turned one
            with (
                self.path.open("rb") if self.length < 0 else BytesIO(self.read_bytes()) as source,
                Image.open(source, formats=FORMATS) as image,
            ):
                check_pixels(self.path, image.size)
                yield image
        except Image.DecompressionBombError:
            raise too_large(self.path) from None
        except (OSError, SyntaxError, ValueError) as error:
            cause = "not a picture" if isinstance(error, UnidentifiedImageError) else error
            raise UserError(f"Cannot read {self.path} ({cause}). Replace or remove it.") from error


@dataclass(frozen=True, slots=True)
class Rendered:
    """A picture that is computed when it is wanted, so that a dataset of them streams."""

    render: Callable[[], np.ndarray]

    def open(self) -> Scene:
        return Scene(self.render())

    def pixels(self) -> np.ndarray:
        return self.render()

    def values(self) -> np.ndarray:
        return self.render()

    def encoded(self, as_values: bool = False) -> bytes:
        return encode(self.render())


def upright_pixels(image: Image.Image) -> np.ndarray:
    """This turns `image` itself. A fourth channel is dropped, as it may be heat and not alpha."""
    ImageOps.exif_transpose(image, in_place=True)
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def encode(array: np.ndarray, kind: str = "PNG") -> bytes:
    file = BytesIO()
    Image.fromarray(array).save(file, kind, compress_level=1, quality=97, subsampling=0)
    return file.getvalue()
