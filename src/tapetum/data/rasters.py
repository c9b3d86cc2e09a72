"""GeoTIFFs and deep pictures, read by window through GDAL."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import numpy as np
import rasterio
from rasterio import warp
from rasterio._err import CPLE_BaseError
from rasterio.enums import ColorInterp, Interleaving, MaskFlags
from rasterio.env import get_gdal_config, set_gdal_config
from rasterio.errors import RasterioError

from tapetum.core.errors import UserError
from tapetum.data.exif import Capture
from tapetum.data.limits import MOST_PIXELS, MOST_RASTER_PIXELS, check_pixels
from tapetum.data.scenes import OVERVIEW, Ground, Scene, Size, Window, scaled

RGB = ColorInterp.red, ColorInterp.green, ColorInterp.blue
PERCENTILES = 0.5, 99.5  # of a deep scene's valid values, which become 0 and 255
AT_ONCE = 2**22  # pixels, as deep ones take ten times the room on their way to 8 bits
STRIP_ROWS, MOST_CACHE = 2048, 700 * 2**20
PILLOWS = {None, "LZW", "DEFLATE", "JPEG", "PACKBITS"}  # compressions
WGS84 = "EPSG:4326"


class Raster(Scene):
    def __init__(self, path: Path, driver: str, bands: tuple[int, ...] | None = None) -> None:
        """GDAL gets one `driver` and no sidecar files, as others can point to files and hosts."""
        self.path, self.name = path, path.name
        with self._blamed(), rasterio.Env(GDAL_DISABLE_READDIR_ON_OPEN="EMPTY_DIR"):
            self.file = file = rasterio.open(path.absolute(), driver=driver)
        self.size = file.shape
        check_pixels(path, self.size, MOST_RASTER_PIXELS if driver == "GTiff" else MOST_PIXELS)
        check_pixels(f"A block of {path}", file.block_shapes[0])
        if file.dtypes[0].startswith("complex"):
            raise UserError(f"{path} holds complex numbers. Save their amplitude instead.")
        if file.crs and not file.transform.is_identity:
            if not (file.crs.is_geographic or file.crs.is_projected):
                self.notes += ("The CRS is a local one, so results are in pixels.",)
            else:
                self.ground = Ground(file.crs, file.transform)
        elif file.gcps[0] or file.rpcs or not file.transform.is_identity:
            self.notes += ("The scene has no CRS or no grid, so results are in pixels.",)
        self.is_deep = file.dtypes[0] != "uint8"
        self.bands = self._chosen(bands)
        if file.block_shapes[0][1] == file.width:  # so that no strip is decoded for every tile
            wanted = STRIP_ROWS * file.width * file.count * np.dtype(file.dtypes[0]).itemsize
            if (wanted := min(wanted, MOST_CACHE)) > get_gdal_config("GDAL_CACHEMAX"):
                set_gdal_config("GDAL_CACHEMAX", wanted)

    @property
    def is_photo(self) -> bool:
        """Whether it is an ordinary TIFF, which a viewer would turn upright."""
        file = self.file
        is_plain = not (self.ground or self.is_deep or self.notes or file.nodata is not None)
        is_plain &= (file.compression and file.compression.value) in PILLOWS
        is_plain &= file.count == 1 or file.interleaving == Interleaving.pixel
        is_plain &= file.count <= 2 or file.colorinterp in {RGB, (*RGB, ColorInterp.alpha)}
        return is_plain and not self._has_mask and file.width * file.height <= MOST_PIXELS // 4

    def read(self, window: Window | None = None) -> np.ndarray:
        x1, y1, x2, y2 = window or (0, 0, *self.size[::-1])
        check_pixels(self.path, (y2 - y1, x2 - x1))
        return np.concatenate([self._pixels_of(*part) for part in self._parts(window)])

    def valid(self, window: Window | None = None) -> np.ndarray | None:
        if not self.has_nodata:
            return None
        return np.concatenate([_valid(*part) for part in self._parts(window)])

    def overview(self, side: int) -> np.ndarray:
        return self._pixels_of(*(self._overview if side == OVERVIEW else self._shrunk(side)))

    def coverage(self) -> np.ndarray | None:
        """`valid`, as the overview sees it."""
        return _valid(*self._overview) if self.has_nodata else None

    def values(self) -> np.ndarray:
        """A label picture's (H, W) numbers or (H, W, 3) colours. Nodata other than 0 is 255."""
        check_pixels(self.path, self.size)
        with self._blamed():
            values = np.moveaxis(
                self.file.read(self.bands[: 3 if self.file.count > 2 else 1]), 0, -1
            )
        if self.file.nodata and values.shape[2] == 1:
            values = np.where(values == self.file.nodata, np.uint8(255), values)
        if self.is_deep:
            known = np.where((values >= 0) & (values < 2**16), values, np.uint16(255))
            values = known.astype(np.uint16)
            if (values != known).any():
                raise UserError(f"{self.path} holds fractions, not class numbers. Export it again.")
        return values[..., 0] if values.shape[2] == 1 else values

    @cached_property
    def has_nodata(self) -> bool:  # type: ignore[override]
        return self._has_mask or bool(self._alpha) or self.file.dtypes[0].startswith("float")

    @cached_property
    def levels(self) -> tuple[float, float] | None:  # type: ignore[override]
        """One pair for the whole scene and all three bands, so that tiles and colours agree."""
        if not self.is_deep:
            return None
        values, masks = self._overview
        is_known = np.isfinite(values) & values.any(0)  # a black border is often not marked
        known = values[is_known if masks is None else is_known & masks]
        low, high = np.percentile(known, PERCENTILES) if known.size else (0, 1)
        if low == high:  # nearly flat, so its few other values count
            low, high = min(known.min(), 0), known.max()
        return float(low), float(high if high > low else low + 1)

    @cached_property
    def capture(self) -> Capture:  # type: ignore[override]
        if not self.ground:
            return Capture()
        height, width = self.size
        points = [(width / 2, height / 2), (width / 2 + max(self.size), height / 2)]
        xs, ys = zip(*(self.ground.transform @ point for point in points), strict=True)
        with self._blamed():
            easts, norths = warp.transform(self.ground.crs, WGS84, xs, ys)
            ends = warp.transform(WGS84, "EPSG:4978", easts, norths, [0, 0])  # metres, in space
        side = float(np.linalg.norm(np.diff(ends)))
        return Capture((easts[0], norths[0]), footprint=0.95 * side)  # neighbours only touch

    def _chosen(self, bands: tuple[int, ...] | None) -> list[int]:
        count, tags = self.file.count, self.file.colorinterp
        if bands and max(bands) > count:
            raise UserError(
                f"{self.path} has no band {max(bands)}. Give --bands from 1 to {count}."
            )
        if not bands and set(RGB) <= set(tags):
            bands = tuple(tags.index(colour) + 1 for colour in RGB)
        if not bands and count > 3:
            self.notes += (
                f"Of {count} unnamed bands, 1, 2 and 3 are read as red, green and blue. For "
                "another order, give --bands.",
            )
        chosen = list(bands or ((1, 2, 3) if count > 2 else (1,)))
        return chosen * (3 // len(chosen))

    @cached_property
    def _has_mask(self) -> bool:
        """By a nodata value or a mask. GDAL heeds alpha only in some layouts, so we read that."""
        return not {MaskFlags.alpha, MaskFlags.all_valid} & set(self.file.mask_flag_enums[0])

    @cached_property
    def _alpha(self) -> int | None:
        """GDAL tags a fourth 8-bit band as alpha even if it is infrared, which has many values."""
        if ColorInterp.alpha not in self.file.colorinterp:
            return None
        band = self.file.colorinterp.index(ColorInterp.alpha) + 1
        with self._blamed():
            alpha = self.file.read(band, out_shape=self._shape(256))
        return band if alpha.any() and np.isin(alpha, (0, alpha.max())).mean() > 0.9 else None

    @cached_property
    def _overview(self) -> tuple[np.ndarray, np.ndarray | None]:
        return self._shrunk(OVERVIEW)

    def _shrunk(self, side: int) -> tuple[np.ndarray, np.ndarray | None]:
        return self._sample(None, self._shape(side))

    def _shape(self, side: int) -> Size:
        return scaled(self.size, min(1, side / max(self.size)))

    def _parts(self, window: Window | None) -> Iterator[tuple[np.ndarray, np.ndarray | None]]:
        x1, y1, x2, y2 = window or (0, 0, *self.size[::-1])
        rows = max(1, AT_ONCE // (x2 - x1))
        return (self._sample((x1, top, x2, min(top + rows, y2))) for top in range(y1, y2, rows))

    def _sample(
        self, window: Window | None, shape: Size | None = None
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """The (3, h, w) stored values and, if the file marks nodata, where each band has data."""
        where = {
            "window": window and (window[1::2], window[::2]),
            "out_shape": shape and (3, *shape),
        }
        with self._blamed():
            masks = self.file.read_masks(self.bands, **where) > 0 if self._has_mask else None
            if self._alpha:
                shown = self.file.read([self._alpha] * 3, **where) > 0
                masks = shown if masks is None else masks & shown
            return self.file.read(self.bands, **where), masks

    def _pixels_of(self, values: np.ndarray, masks: np.ndarray | None) -> np.ndarray:
        valid = _valid(values, masks) if self.has_nodata else None
        if self.file.colorinterp[0] == ColorInterp.palette:
            colours = self.file.colormap(1)
            table = np.array([colours[index][:3] for index in range(len(colours))], np.uint8)
            values = np.moveaxis(table[values[0]], -1, 0)
        elif self.levels:
            low, high = self.levels
            with np.errstate(all="ignore"):  # nodata may be NaN, or the largest float
                stretched = (values.astype(np.float32) - low) * (255 / (high - low))
                values = stretched.clip(0, 255).round().astype(np.uint8)
        if valid is not None:
            values = values * valid
        return np.stack(list(values), -1)

    @contextmanager
    def _blamed(self) -> Iterator[None]:
        try:
            yield
        except (RasterioError, CPLE_BaseError) as error:
            cause = error.__cause__ or error
            raise UserError(
                f"Cannot read {self.path} ({str(cause)[:200]}). Replace or remove it."
            ) from error


def _valid(values: np.ndarray, masks: np.ndarray | None) -> np.ndarray:
    """(h, w): as in GDAL, a pixel has data if any of its bands has. NaN in one makes it nodata."""
    valid = np.isfinite(values).all(0)
    return valid if masks is None else valid & masks.any(0)
