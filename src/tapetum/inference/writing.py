"""Write labels or pixels as a PNG, or strip by strip as a GeoTIFF on their scene's grid."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from tapetum.core.classes import IGNORE, Category
from tapetum.data.scenes import Scene
from tapetum.inference.drawing import PALETTE
from tapetum.inference.tiling import Strip


def write_png(file: Path, array: np.ndarray, classes: Sequence[Category] = ()) -> None:
    """Labels become the values of the user's masks. Those past 255 need 16 bits, and no palette."""
    image = Image.fromarray(_values(classes)[array] if classes else array)
    if classes and image.mode == "L":
        image.putpalette(_colours(classes).tobytes())
    image.save(file, "PNG", compress_level=1)


def write_geotiff(
    file: Path, scene: Scene, strips: Iterable[Strip], classes: Sequence[Category] = ()
) -> None:
    """Where pixels can be nodata, that is 0, and so no other pixel is."""
    import rasterio  # GDAL is slow to import

    values, (height, width) = _values(classes), scene.size
    profile = (
        {"count": 1, "dtype": values.dtype}
        if classes
        else {"count": 3, "dtype": "uint8", "predictor": 2}
    )
    profile |= scene.ground._asdict() if scene.ground else {}
    profile |= {"nodata": values[IGNORE] if classes else 0} if scene.has_nodata else {}
    profile |= {"tiled": True, "compress": "deflate", "zlevel": 1, "bigtiff": "if_safer"}
    with rasterio.open(file, "w", "GTiff", width, height, **profile) as out:
        out.update_tags(**{f"class_{c.id}": c.name for c in classes})
        out.update_tags(
            **dict(zip(("source_black", "source_white"), scene.levels or (), strict=False))
        )
        if classes:
            out.write_colormap(1, dict(enumerate(map(tuple, _colours(classes).tolist()))))
        for top, rows in strips:
            window = (0, top, width, top + len(rows))
            if not classes and (valid := scene.valid(window)) is not None:
                rows = np.maximum(rows, valid[..., None])
            layers = values[rows][None] if classes else np.moveaxis(rows, -1, 0)
            out.write(layers, window=(window[1::2], window[::2]))
    with rasterio.open(file) as written:  # GDAL says nothing if a full disk cuts its last blocks
        try:
            for _, block in written.block_windows():
                written.read(1, window=block)
        except rasterio.RasterioIOError as error:
            raise OSError(f"Cannot write {file.name}. Free some disk space.") from error


def _values(classes: Sequence[Category]) -> np.ndarray:
    """The value for each label. Nodata's is 255 or, if that is a class's, the next one below."""
    ids = [category.id for category in classes]
    nodata = next(value for value in range(IGNORE, -1, -1) if value not in ids)
    return np.array(ids + [nodata] * (256 - len(ids)), np.min_scalar_type(max(ids, default=0)))


def _colours(classes: Sequence[Category]) -> np.ndarray:
    ids = [category.id for category in classes]
    colours = np.zeros((max(256, max(ids) + 1), 3), np.uint8)
    colours[ids] = PALETTE[: len(ids)]
    return colours
