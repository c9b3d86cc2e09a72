"""Objects as polygons on the ground: GeoJSON by RFC 7946, and GeoPackage."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import shapely
from affine import Affine
from rasterio import features, warp
from shapely.geometry import shape

from tapetum.data.dataset import Instance
from tapetum.data.rasters import WGS84
from tapetum.data.scenes import Ground

EQUATOR, SQUARED_ECCENTRICITY = 6_378_137, 0.00669437999014  # of WGS84
AT_ONCE = 1000  # polygons, as rasterio moves their points in Python's lists
DECIMALS = 8  # of a degree: a millimetre


class Outlines:
    """Each follows the edges of its mask's pixels, with holes and parts."""

    def __init__(self, instances: Sequence[Instance], ground: Ground) -> None:
        self.crs = ground.crs
        with rasterio.Env():  # or each call below would make its own
            self.own = np.array([_outline(each, ground.transform) for each in instances], object)
        parts = np.array_split(self.own, 1 + len(self.own) // AT_ONCE)
        self.degrees = np.concatenate([shapely.transform(x, self._in_degrees) for x in parts])
        west, _, east, _ = shapely.bounds(self.degrees).T
        self.straddling = np.flatnonzero(east - west > 180)  # the antimeridian
        self.degrees[self.straddling] = shapely.transform(
            self.degrees[self.straddling], lambda xy: np.column_stack([xy[:, 0] % 360, xy[:, 1]])
        )
        self.middles = shapely.get_coordinates(shapely.centroid(self.degrees))
        self.middles[:, 0] = (self.middles[:, 0] + 180) % 360 - 180

    @property
    def areas(self) -> np.ndarray:
        """Square metres on the ellipsoid, which those of a CRS such as Web Mercator are not."""
        north = np.radians(self.middles[:, 1])
        curvature = (1 - SQUARED_ECCENTRICITY) / (
            1 - SQUARED_ECCENTRICITY * np.sin(north) ** 2
        ) ** 2
        return shapely.area(self.degrees) * np.radians(EQUATOR) ** 2 * curvature * np.cos(north)

    def geojson(self, properties: Sequence[dict[str, Any]]) -> Iterator[str]:
        """The text, a feature at a time: as Python's lists it would take ten times the memory."""
        polygons = self.degrees.copy()
        for row in self.straddling:
            halves = (shapely.clip_by_rect(polygons[row], x, -90, x + 180, 90) for x in (0, 180))
            east, west = halves
            parts = shapely.get_parts([east, shapely.transform(west, lambda xy: xy - (360, 0))])
            polygons[row] = shapely.multipolygons([part for part in parts if not part.is_empty])
        yield '{"type": "FeatureCollection", "features": ['
        for number, (polygon, values) in enumerate(zip(polygons, properties, strict=True)):
            rounded = shapely.transform(polygon, lambda xy: xy.round(DECIMALS))
            geometry = shapely.to_geojson(shapely.orient_polygons(rounded))
            yield f'{"," * (number > 0)}\n{{"type": "Feature", "properties": {json.dumps(values)}, '
            yield f'"geometry": {geometry}}}'
        yield "]}\n"

    def write_geopackage(self, file: Path, fields: dict[str, np.ndarray]) -> None:
        from pyogrio import raw

        raw.write(
            file,
            shapely.to_wkb(self.own),
            list(fields.values()),
            list(fields),
            layer="objects",
            driver="GPKG",
            geometry_type="MultiPolygon",
            crs=self.crs.to_wkt(),
            promote_to_multi=True,
            dataset_options={"VERSION": "1.2"},  # which older GIS open without a warning
        )

    def _in_degrees(self, points: np.ndarray) -> np.ndarray:
        if not len(points):
            return points
        east, north = np.array(warp.transform(self.crs, WGS84, *points.T))
        return np.column_stack([np.where(abs(east) > 180, (east + 180) % 360 - 180, east), north])


def _outline(instance: Instance, transform: Affine) -> Any:
    patch, corner = np.ascontiguousarray(instance.mask.patch()), instance.mask.bounds[:2]
    place = transform @ Affine.translation(*corner)
    parts = [
        shape(each) for each, _ in features.shapes(patch.view(np.uint8), patch, transform=place)
    ]
    return parts[0] if len(parts) == 1 else shapely.multipolygons(parts)
