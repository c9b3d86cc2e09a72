"""Lazy handles on pictures. Pixels are (H, W, 3) uint8 RGB, upright as a viewer shows them."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from tapetum.core.errors import UserError

MOST_PIXELS = 64_000_000


@dataclass(frozen=True, slots=True)
class Stored:
    """An encoded picture: a whole file, or a stretch of a shard."""

    path: Path
    offset: int = 0
    length: int = -1

    def encoded(self) -> bytes:
        with self.path.open("rb") as file:
            file.seek(self.offset)
            return file.read(self.length)

    def pixels(self) -> np.ndarray:
        return np.asarray(self._decode(as_values=False).convert("RGB"))

    def values(self) -> np.ndarray:
        """The (H, W) numbers of a label picture: a palette's indices, never its colours."""
        image = self._decode(as_values=True)
        values = np.asarray(image.convert("L") if image.mode == "1" else image)
        if values.ndim == 2 and values.dtype.kind in "iu" and values.min() >= 0:
            return values
        if image.mode in {"RGB", "RGBA"} and (values[..., :3] == values[..., :1]).all():
            return values[..., 0]
        raise UserError(f"{self.path} holds colours, not class numbers. Save it as an index PNG.")

    def _decode(self, *, as_values: bool) -> Image.Image:
        try:
            with warnings.catch_warnings(action="ignore"):
                image = Image.open(BytesIO(self.encoded()))
            if image.width * image.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            if as_values and image.format == "JPEG":
                raise UserError(f"{self.path} is a JPEG, which blurs labels. Export masks as PNG.")
            # Pillow would cut deep colour to 8 bits without a word, and with it all dark detail.
            if not as_values and (image.mode[0] in "IF" or ";16" in str(image.tile)):
                raise UserError(f"{self.path} has over 8 bits a channel. Convert it to 8 bits.")
            image.load()
            ImageOps.exif_transpose(image, in_place=True)
        except Image.DecompressionBombError:
            raise UserError(
                f"{self.path} has over {MOST_PIXELS // 10**6} million pixels. Cut it into tiles."
            ) from None
        except (OSError, SyntaxError, ValueError) as error:
            cause = "not a picture" if isinstance(error, UnidentifiedImageError) else error
            raise UserError(f"Cannot read {self.path} ({cause}). Replace or remove it.") from error
        return image


@dataclass(frozen=True, slots=True)
class Rendered:
    """A picture that is computed when it is wanted, so that a dataset of them streams."""

    pixels: Callable[[], np.ndarray]

    def values(self) -> np.ndarray:
        return self.pixels()

    def encoded(self) -> bytes:
        file = BytesIO()
        Image.fromarray(self.pixels()).save(file, "PNG", compress_level=1)
        return file.getvalue()


Picture = Stored | Rendered


def resize(pixels: np.ndarray, scale: float) -> np.ndarray:
    """Resize a picture the one way that both training and prediction do."""
    if scale == 1:
        return pixels
    size = [max(1, round(side * scale)) for side in pixels.shape[1::-1]]
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
