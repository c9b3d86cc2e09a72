"""What a model says of one picture, at that picture's own size."""

import json
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from tapetum.core.classes import Category
from tapetum.core.errors import UserError
from tapetum.core.files import replacing, write_json
from tapetum.data.dataset import Instance
from tapetum.data.scenes import Scene
from tapetum.data.writing import coco_document
from tapetum.inference.drawing import MOST_SIDE, draw_labels, draw_objects
from tapetum.inference.spreadsheet import COLUMNS, write_csv
from tapetum.inference.writing import write_geotiff, write_png

if TYPE_CHECKING:
    import pandas

    from tapetum.inference.outlines import Outlines

Writers = dict[str, Callable[[Path], object]]
NOTEBOOK_SIDE = 1024
FIELDS = {"class": object, "score": float, "area_m2": float}  # of an object on a map


@dataclass(frozen=True, eq=False)
class _Result:
    scene: Scene = field(repr=False)

    def draw(self, side: int = MOST_SIDE) -> Image.Image:
        """A picture for people, with no side over `side`."""
        raise NotImplementedError

    def save(self, path: str | os.PathLike[str]) -> None:
        """The ending chooses the format. A `.jpg` is the drawing."""
        path, writers = Path(path), self._writers()
        writers = dict.fromkeys((".jpg", ".jpeg"), self._save_drawing) | writers
        if path.suffix.lower() not in writers:
            raise UserError(f"Cannot save this result as {path}. Use {', '.join(writers)}.")
        with replacing(path) as draft:
            writers[path.suffix.lower()](draft)

    def _writers(self) -> Writers:
        raise NotImplementedError

    def _save_drawing(self, file: Path) -> None:
        self.draw().save(file, quality=90)

    def _repr_png_(self) -> bytes:
        self.draw(NOTEBOOK_SIDE).save(file := BytesIO(), "PNG")
        return file.getvalue()


@dataclass(frozen=True, eq=False)
class Instances(_Result):
    """From HTC. An instance's `label` is its place in `classes`."""

    instances: list[Instance]  # best first
    classes: tuple[Category, ...]

    def draw(self, side: int = MOST_SIDE) -> Image.Image:
        return draw_objects(self.scene, self.instances, self.classes, side)

    def to_coco(self) -> dict[str, Any]:
        listing = self.scene.name, self.scene.size, self.instances
        return coco_document([listing], self.classes, scored=True)

    def to_geojson(self) -> dict[str, Any]:
        """In WGS84, with each object's `class`, `score` and `area_m2`."""
        return json.loads("".join(self._geojson()))

    def to_pandas(self) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame(self.to_rows(), columns=COLUMNS)

    def to_rows(self) -> list[dict[str, Any]]:
        """An object's position is its own in a georeferenced scene, and else the camera's."""
        place, altitude, time, _ = self.scene.capture
        count = len(self.instances)
        places, areas = [place or (None, None)] * count, [None] * count
        if self.scene.ground:
            places, areas = self._outlines.middles.tolist(), self._outlines.areas.round(4).tolist()
        rows = []
        for each, area, where in zip(self.instances, areas, places, strict=True):
            what = self.scene.name, self.classes[each.label].name, round(each.score, 4), *each.box
            taken = *(x and round(x, 8) for x in where), altitude, time and time.isoformat(" ")
            rows.append(dict(zip(COLUMNS, (*what, each.mask.area, area, *taken), strict=True)))
        return rows

    @cached_property
    def _outlines(self) -> "Outlines":
        from tapetum.inference.outlines import Outlines  # GDAL is slow to import

        if not self.scene.ground:
            raise UserError("Only a georeferenced picture has outlines on the ground. Use COCO.")
        return Outlines(self.instances, self.scene.ground)

    def _writers(self) -> Writers:
        return {
            ".png": self._save_drawing,
            ".json": lambda file: write_json(file, self.to_coco(), indent=None),
            ".csv": lambda file: write_csv(file, self.to_rows()),
            ".geojson": self._save_geojson,
            ".gpkg": self._save_geopackage,
        }

    def _geojson(self) -> Iterator[str]:
        return self._outlines.geojson([{key: row[key] for key in FIELDS} for row in self.to_rows()])

    def _save_geojson(self, file: Path) -> None:
        with file.open("w", encoding="utf-8") as opened:
            opened.writelines(self._geojson())

    def _save_geopackage(self, file: Path) -> None:
        rows = self.to_rows()
        fields = {key: np.array([row[key] for row in rows], kind) for key, kind in FIELDS.items()}
        self._outlines.write_geopackage(file, fields)


@dataclass(frozen=True, eq=False)
class Segmentation(_Result):
    """From NightFormer."""

    labels: np.ndarray  # (H, W) uint8 places in `classes`, or 255 where there is no data
    classes: tuple[Category, ...]

    def draw(self, side: int = MOST_SIDE) -> Image.Image:
        return draw_labels(self.scene, self.labels, self.classes, side)

    def to_masks(self) -> dict[str, np.ndarray]:
        """An (H, W) bool mask for each class that is there."""
        return {self.classes[n].name: self.labels == n for n in np.flatnonzero(self._counts)}

    def to_shares(self) -> dict[str, float]:
        """The share of the picture's data that each class covers."""
        shares = (self._counts / max(self._counts.sum(), 1)).round(6).tolist()
        return {category.name: share for category, share in zip(self.classes, shares, strict=True)}

    @cached_property
    def _counts(self) -> np.ndarray:
        return np.bincount(self.labels.ravel(), minlength=256)[: len(self.classes)]

    def _writers(self) -> Writers:
        return _picture_writers(self.scene, self.labels, self.classes)


@dataclass(frozen=True, eq=False)
class Relit(_Result):
    """From the enhancer or the darkener."""

    pixels: np.ndarray  # (H, W, 3) uint8

    def draw(self, side: int = MOST_SIDE) -> Image.Image:
        return Image.fromarray(Scene(self.pixels).overview(side))

    def _save_drawing(self, file: Path) -> None:
        Image.fromarray(self.pixels).save(file, quality=95)

    def _writers(self) -> Writers:
        return _picture_writers(self.scene, self.pixels, ())


Result = Instances | Segmentation | Relit


def _picture_writers(scene: Scene, array: np.ndarray, classes: tuple[Category, ...]) -> Writers:
    geotiff = partial(write_geotiff, scene=scene, strips=[(0, array)], classes=classes)
    return {
        ".png": partial(write_png, array=array, classes=classes),
        ".tif": geotiff,
        ".tiff": geotiff,
    }
