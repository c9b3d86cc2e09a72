"""Objects from GeoJSON polygons, laid on the GeoTIFFs that they cover."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import shapely
from affine import Affine
from rasterio import features, warp
from rasterio._err import CPLE_BaseError
from shapely.errors import ShapelyError

from tapetum.core.errors import UserError
from tapetum.data.dataset import Dataset, Sample
from tapetum.data.folders import folded, split_of
from tapetum.data.mask import Mask
from tapetum.data.pictures import Stored
from tapetum.data.rasters import WGS84
from tapetum.data.readers.entries import Entry, Reading, blaming
from tapetum.data.readers.objects import Objects, Shape, by_name, check_count
from tapetum.data.scenes import Ground, Size

KIND = "GeoJSON"
CLASS_KEYS = ("class", "class_name", "classname", "label", "category", "type", "class_id")


class Layer(NamedTuple):
    file: Path
    crs: str
    polygons: shapely.STRtree
    names: list[str]  # their classes
    numbers: list[int]  # their places in the file, from 1


def read_geojson(reading: Reading, documents: Mapping[Path, Any]) -> Dataset:
    """A file named as a scene labels that scene. The others label whatever they cover."""
    scenes = reading.ending_in(".tif", ".tiff")
    stems = {folded(scene.stem) for scene in scenes}
    shared = [file for file in documents if folded(file.stem) not in stems]
    layers = []
    for file, document in documents.items():
        with blaming(file, KIND):
            is_a_class = (
                file in shared and not re.search(r"\d", file.stem) and not split_of(file.stem)
            )
            layers.append(_layer(reading, file, document, file.stem if is_a_class else "object"))
    check_count(reading.path, sum(len(layer.names) for layer in layers))
    objects = Objects(reading, KIND, by_name(name for layer in layers for name in layer.names))
    own: dict[str, list[Layer]] = {}
    for layer in layers:
        own.setdefault("" if layer.file in shared else folded(layer.file.stem), []).append(layer)

    rasters = {scene: _raster(scene) for scene in scenes}
    has_colour = any(len(set(bands)) > 1 for _, _, bands in rasters.values())
    covering = _Covering(own.get("", []))

    entries, placed = [], set()
    for scene, (ground, size, bands) in rasters.items():
        name, named = reading.name(scene), own.get(folded(scene.stem), [])
        if has_colour and len(set(bands)) == 1 and not named:  # such as heights
            reading.left_out["one-band rasters among colour ones"].append(name)
            continue
        named = [each for each in named if each.file.parent == scene.parent] or named
        frame = shapely.segmentize(shapely.box(0, 0, *size[::-1]), max(size) / 16)
        outline = cache(partial(_moved, _through(ground.transform, frame), ground.crs))
        with blaming(scene, "as a map"):
            near = [
                (layer, sorted(layer.polygons.query(outline(layer.crs), "intersects")))
                for layer in named + covering(outline)
            ]
        placed |= {(layer.file, row) for layer, rows in near for row in rows}
        if labelled := named or [layer for layer, rows in near if rows]:
            label = objects.labeller(labelled[0].file, partial(_shapes, near, ground))
            stated = {split_of(layer.file.stem) for layer in labelled}
            if len(stated) > 1:
                reading.warn("scene has labels of several splits, and is split anew", [name])
            split = split_of(name) or (stated.pop() if len(stated) == 1 else None)
            entries.append(Entry(scene, name, split, label))
        else:
            reading.left_out["scenes that no polygon covers"].append(name)
    if not placed:
        raise UserError(
            f"No polygon of {layers[0].file} lies on a GeoTIFF in {reading.root}. Put the scenes "
            "beside it, and check its CRS: GeoJSON gives longitude before latitude."
        )
    reading.left_out["polygons that lie on no scene"] += [
        f"feature {number} of {layer.file.name}"
        for layer in layers
        for row, number in enumerate(layer.numbers)
        if (layer.file, row) not in placed
    ]
    return objects.gather(entries)


def _layer(reading: Reading, file: Path, document: Any, unnamed: str) -> Layer:
    polygons, names, numbers = [], [], []
    listed = document["features"]
    properties = [{k.lower(): v for k, v in (f.get("properties") or {}).items()} for f in listed]
    key = next((k for k in CLASS_KEYS if any(p.get(k) is not None for p in properties)), None)
    for number, (feature, values) in enumerate(zip(listed, properties, strict=True), 1):
        title, geometry = f"feature {number} of {file.name}", feature.get("geometry") or {}
        if geometry.get("type") not in {"Polygon", "MultiPolygon"}:
            reading.left_out["features that are not polygons"].append(title)
        elif key and values.get(key) is None:
            reading.left_out[f"polygons with no `{key}`"].append(title)
        else:
            try:
                polygons.append(shapely.geometry.shape(geometry))
            except (ValueError, ShapelyError):
                reading.left_out["objects with no area"].append(title)
                continue
            names.append(str(values[key]) if key else unnamed)
            numbers.append(number)
    if polygons and not key:
        reading.notes.append(f"Polygons with no `class` property are of the class {unnamed}.")
        texts = {k for p in properties for k, value in p.items() if isinstance(value, str)}
        if kinds := [
            k for k in sorted(texts) if 1 < len({str(p.get(k)) for p in properties}) <= 20
        ]:
            reading.warn(
                f"properties in {file.name} may be classes. If so, call one `class`", kinds
            )
    return Layer(file, _crs(document, polygons), shapely.STRtree(polygons), names, numbers)


def _crs(document: Any, polygons: list[Any]) -> str:
    """Files from before RFC 7946 may name one."""
    name = ((document.get("crs") or {}).get("properties") or {}).get("name", "CRS84")
    if match := re.search(r"EPSG\D*(?:[\d.]+[:/])?(\d+)$", name, re.IGNORECASE):
        return f"EPSG:{match[1]}"
    if not name.endswith("CRS84"):
        raise ValueError(f"its `crs` is {name!r}, and not an EPSG code")
    if (abs(shapely.get_coordinates(polygons)) > (360, 90)).any():
        raise ValueError("it names no `crs`, and its coordinates are not longitude and latitude")
    return WGS84


class _Covering:
    """Finds the layers that may reach a scene, among thousands."""

    def __init__(self, layers: list[Layer]) -> None:
        self.layers: dict[str, list[Layer]] = {}
        for layer in (each for each in layers if each.names):
            self.layers.setdefault(layer.crs, []).append(layer)
        self.trees = {
            crs: shapely.STRtree(
                [shapely.box(*shapely.total_bounds(x.polygons.geometries)) for x in own]
            )
            for crs, own in self.layers.items()
        }

    def __call__(self, outline: Callable[[str], Any]) -> list[Layer]:
        rows = ((crs, row) for crs, tree in self.trees.items() for row in tree.query(outline(crs)))
        return [self.layers[crs][row] for crs, row in sorted(rows)]


def _raster(scene: Path) -> tuple[Ground, Size, list[int]]:
    raster = Stored(scene).raster()
    if not (raster and raster.ground):
        raise UserError(f"{scene} has no CRS, so GeoJSON cannot be laid on it. Give it one.")
    return raster.ground, raster.size, raster.bands


def _through(transform: Affine, geometry: Any) -> Any:
    return shapely.transform(geometry, lambda xy: np.column_stack(transform @ xy.T))


def _moved(geometry: Any, source: Any, target: Any) -> Any:
    try:
        return shapely.transform(
            geometry, lambda xy: np.column_stack(warp.transform(source, target, *xy.T))
        )
    except CPLE_BaseError as error:
        raise ValueError(f"its CRS does not reach the scene ({error})") from error


def _shapes(near: list[tuple[Layer, list[int]]], ground: Ground, sample: Sample) -> Iterator[Shape]:
    for layer, rows in near:
        polygons = _moved(layer.polygons.geometries[rows], layer.crs, ground.crs) if rows else []
        in_pixels = _through(~ground.transform, polygons)
        for row, polygon in zip(rows, in_pixels, strict=True):
            corners = np.reshape(polygon.bounds, (2, 2)).clip(0, sample.size[::-1])
            (left, top), ends = corners[0].astype(int).tolist(), np.ceil(corners[1]).astype(int)
            shape, mask = (ends[1] - top, ends[0] - left), None
            if min(shape) > 0:
                place = Affine.translation(left, top)
                patch = features.rasterize([polygon], shape, transform=place, dtype="uint8")
                mask = Mask.from_patch(patch > 0, left, top, sample.size)
            yield Shape(layer.names[row], mask, f"feature {layer.numbers[row]}")
