"""GeoTIFFs and deep pictures, read by window through GDAL."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import numpy as np
import rasterio
from rasterio import warp
from rasterio._err import CPLE_BaseError
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.errors import NotGeoreferencedWarning, RasterioError

from tapetum.core.errors import UserError
from tapetum.data.exif import Capture
from tapetum.data.limits import MOST_PIXELS, MOST_RASTER_PIXELS, check_pixels
from tapetum.data.scenes import Ground, Scene, Size, Window, scaled

RGB = ColorInterp.red, ColorInterp.green, ColorInterp.blue
PERCENTILES = 0.5, 99.5  # of a deep scene's valid values, which become 0 and 255
OVERVIEW = 1024  # the side of the sample that they are taken from
WGS84 = "EPSG:4326"


class Raster(Scene):
    def __init__(self, path: Path, driver: str, bands: tuple[int, ...] | None = None) -> None:
        """Naming the `driver` keeps GDAL from formats that point to other files and hosts."""
        self.path, self.name = path, path.name
        with self._blamed(), warnings.catch_warnings():
            warnings.simplefilter("ignore", NotGeoreferencedWarning)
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

    @property
    def is_photo(self) -> bool:
        """Whether it is an ordinary TIFF, which a viewer would turn upright."""
        file = self.file
        is_plain = not (self.ground or self.is_deep or self.notes or file.nodata is not None)
        return is_plain and file.count <= 4 and file.width * file.height <= MOST_PIXELS // 4

    def read(self, window: Window | None = None) -> np.ndarray:
        x1, y1, x2, y2 = window or (0, 0, *self.size[::-1])
        check_pixels(self.path, (y2 - y1, x2 - x1))
        return self._pixels_of(*self._sample(window))

    def valid(self, window: Window | None = None) -> np.ndarray | None:
        return self._sample(window)[1] if self.has_nodata else None

    def overview(self, side: int) -> np.ndarray:
        return self._pixels_of(*(self._overview if side == OVERVIEW else self._shrunk(side)))

    def coverage(self) -> np.ndarray | None:
        """`valid`, as the overview sees it."""
        return self._overview[1]

    def values(self) -> np.ndarray:
        """A label picture's (H, W) numbers or (H, W, 3) colours. Negatives and NaN become 255."""
        check_pixels(self.path, self.size)
        with self._blamed():
            values = np.moveaxis(
                self.file.read(self.bands[: 3 if self.file.count > 2 else 1]), 0, -1
            )
        if self.is_deep:
            known = np.where((values >= 0) & (values < 2**16), values, 255)
            values = known.astype(np.uint16)
            if (values != known).any():
                raise UserError(f"{self.path} holds fractions, not class numbers. Export it again.")
        return values[..., 0] if values.shape[2] == 1 else values

    @cached_property
    def has_nodata(self) -> bool:  # type: ignore[override]
        return self._has_mask or self.file.dtypes[0].startswith("float")

    @cached_property
    def levels(self) -> tuple[float, float] | None:  # type: ignore[override]
        """One pair for the whole scene and all three bands, so that tiles and colours agree."""
        if not self.is_deep:
            return None
        values, valid = self._overview
        known = values if valid is None else values[:, valid]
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
        """GDAL tags a fourth 8-bit band as alpha even if it is infrared, which has many values."""
        flags = self.file.mask_flag_enums[0]
        if MaskFlags.alpha not in flags:
            return MaskFlags.all_valid not in flags
        with self._blamed():
            alpha = self.file.read_masks(1, out_shape=self._shape(256))
        return bool(np.isin(alpha, (0, 255)).mean() > 0.9 and alpha.any())

    @cached_property
    def _overview(self) -> tuple[np.ndarray, np.ndarray | None]:
        return self._shrunk(OVERVIEW)

    def _shrunk(self, side: int) -> tuple[np.ndarray, np.ndarray | None]:
        return self._sample(None, self._shape(side))

    def _shape(self, side: int) -> Size:
        return scaled(self.size, min(1, side / max(self.size)))

    def _sample(
        self, window: Window | None, shape: Size | None = None
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """The (3, h, w) stored values, and where they are valid."""
        where = {
            "window": window and ((window[1], window[3]), (window[0], window[2])),
            "out_shape": shape and (3, *shape),
        }
        with self._blamed():
            values = self.file.read(self.bands, **where)
            if not self.has_nodata:
                return values, None
            valid = np.isfinite(values).all(0)
            if self._has_mask and self.file.nodata is not None:
                valid &= (values != values.dtype.type(self.file.nodata)).any(0)
            elif self._has_mask:
                valid &= self.file.read_masks(self.bands, **where).any(0)
        return values, valid

    def _pixels_of(self, values: np.ndarray, valid: np.ndarray | None) -> np.ndarray:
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
            raise UserError(f"Cannot read {self.path} ({cause}). Replace or remove it.") from error
