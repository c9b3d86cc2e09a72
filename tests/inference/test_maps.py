"""GeoTIFF in, GIS out. GDAL's own programs check the files, where they are installed."""

import json
import shutil

import numpy as np
import pytest
import rasterio
import shapely
from affine import Affine
from rasterio.warp import transform
from support import UTM, noise, run, save_geotiff, tiny_trainer

from tapetum.core.classes import Category
from tapetum.core.errors import UserError
from tapetum.data.dataset import Instance
from tapetum.data.mask import Mask
from tapetum.data.pictures import Stored
from tapetum.data.scenes import Scene
from tapetum.inference.files import predict_files
from tapetum.inference.outputs import Options
from tapetum.inference.predictor import Predictor
from tapetum.inference.results import Instances
from tapetum.inference.writing import write_geotiff

BANDS = np.moveaxis(noise(), -1, 0)
needs_gdal = pytest.mark.skipif(not shutil.which("ogrinfo"), reason="needs GDAL's programs")


def ring(tmp_path, **grid):
    """One object of 375 pixels, with a hole, in the scene's corner."""
    scene, patch = (
        Stored(save_geotiff(tmp_path / "a.tif", BANDS, **grid)).open(),
        np.ones((20, 20), bool),
    )
    patch[5:10, 5:10] = False
    mask = Mask.from_patch(patch, 0, 0, scene.size)
    return Instances(scene, [Instance(0, mask, mask.bounds, score=0.9)], (Category(1, "roof"),))


def test_geojson_follows_rfc_7946(tmp_path):
    document = ring(tmp_path).to_geojson()
    (feature,) = document["features"]
    outer, hole = feature["geometry"]["coordinates"]
    assert "crs" not in document and outer[0] == outer[-1]
    assert shapely.is_ccw(shapely.linearrings(outer)) and not shapely.is_ccw(
        shapely.linearrings(hole)
    )
    assert abs(np.subtract(outer, (15, 45.153477))).sum(1).min() < 1e-6
    assert (feature["properties"]["class"], feature["properties"]["score"]) == ("roof", 0.9)


@pytest.mark.parametrize(
    ("crs", "grid", "pixel_area"),
    [
        ("EPSG:32633", UTM @ Affine.rotation(30) @ Affine.scale(1, 3), 0.75 / 0.9996**2),
        ("EPSG:3857", Affine(2, 0, 0, 0, -2, 8_399_738), 1.0034),  # at 60° N, a quarter of 4
        ("EPSG:4326", Affine(1e-5, 0, 30, 0, -1e-5, 0), 1.11319 * 1.10574),
        ("EPSG:2263", Affine(1, 0, 1e6, 0, -1, 2e5), 0.3048**2),  # in feet
    ],
)
def test_areas_are_square_metres_and_places_are_right_in_any_crs(tmp_path, crs, grid, pixel_area):
    (row,) = ring(tmp_path, crs=crs, transform=grid).to_pandas().to_dict("records")
    middle = grid @ (3812.5 / 375, 3812.5 / 375)
    (east,), (north,) = transform(crs, "EPSG:4326", [middle[0]], [middle[1]])
    assert row["area_m2"] == pytest.approx(375 * pixel_area, rel=1e-3)
    assert (row["longitude"], row["latitude"]) == pytest.approx((east, north), abs=1e-7)


def test_an_object_on_the_antimeridian_is_cut_in_two(tmp_path):
    (x,), (y,) = transform("EPSG:4326", "EPSG:32760", [180], [-17])
    (feature,) = ring(
        tmp_path, crs="EPSG:32760", transform=Affine(1, 0, x - 15, 0, -1, y)
    ).to_geojson()["features"]
    parts = shapely.get_parts(shapely.geometry.shape(feature["geometry"]))
    assert sorted(round(part.centroid.x) for part in parts) == [-180, 180]
    assert feature["properties"]["area_m2"] == pytest.approx(375, rel=0.01)


def test_a_picture_with_no_crs_has_no_geojson(tmp_path):
    with pytest.raises(UserError, match="georeferenced"):
        ring(tmp_path, crs=None).to_geojson()


@needs_gdal
@pytest.mark.parametrize("count", [0, 1])
@pytest.mark.parametrize(
    ("ending", "crs"), [(".geojson", '"EPSG",4326'), (".gpkg", '"EPSG",32633')]
)
def test_ogrinfo_reads_the_objects(tmp_path, ending, crs, count):
    result = ring(tmp_path)
    del result.instances[count:]
    result.save(tmp_path / f"a{ending}")
    output = run(tmp_path, "ogrinfo", "-al", f"a{ending}")
    assert f"Feature Count: {count}" in output.stdout and crs in output.stdout and not output.stderr
    assert ("class (String) = roof" in output.stdout) == bool(count)


@pytest.mark.parametrize("kind", ["htc", "nightformer", "enhancer"])
def test_outputs_lie_on_the_inputs_grid_and_keep_its_nodata(tmp_path, kind):
    bands = np.moveaxis(noise(420, 610), -1, 0).astype(np.float32) / 1000
    bands[:, :, :300] = np.nan
    scene = save_geotiff(tmp_path / "in/a.tif", bands)
    network = {} if kind == "enhancer" else {"tile": 256}
    predictor = Predictor(tiny_trainer(kind, network=network).model)
    assert not predict_files(
        predictor, [scene], tmp_path / "out", Options(0, overlay=True)
    ).failures
    if kind == "htc":
        features = json.loads((tmp_path / "out/a.geojson").read_text())["features"]
        listed = json.loads((tmp_path / "out/predictions.json").read_text())["annotations"]
        assert len(features) == len(listed) > 0
        assert min(Mask.from_rle(each["segmentation"]).bounds[0] for each in listed) >= 300
        return
    with rasterio.open(tmp_path / "out/a.tif") as out:
        assert (out.crs, out.transform, out.shape) == ("EPSG:32633", UTM, (420, 610))
        assert np.array_equal(out.read_masks(1) > 0, np.isfinite(bands[0]))
        streamed = out.read()
    predictor.predict(scene).save(tmp_path / "whole.tif")
    with rasterio.open(tmp_path / "whole.tif") as whole:
        assert np.array_equal(whole.read(), streamed)
    if shutil.which("gdalinfo"):
        info = json.loads(run(tmp_path, "gdalinfo", "-json", "out/a.tif").stdout)
        assert info["metadata"]["IMAGE_STRUCTURE"]["COMPRESSION"] == "DEFLATE"
        assert info["bands"][0]["block"] == [256, 256] and info["geoTransform"] == list(
            UTM.to_gdal()
        )


def test_real_geotiffs(real_data, tmp_path):
    predictor = Predictor(tiny_trainer("nightformer").model)
    outcome = predict_files(predictor, [real_data / "geotiff"], tmp_path, Options())
    assert not outcome.failures and "--bands" in str(outcome.notes)
    for file in (real_data / "geotiff").iterdir():
        with rasterio.open(file) as source, rasterio.open(tmp_path / file.name) as out:
            assert (
                np.array_equal(out.dataset_mask(), source.dataset_mask()) and out.crs == source.crs
            )


def test_a_full_disk_leaves_no_broken_geotiff(tmp_path):
    resource = pytest.importorskip("resource")
    scene, limits = Scene(noise(600, 600)), resource.getrlimit(resource.RLIMIT_FSIZE)
    strips = [(top, scene.read()[top : top + 200]) for top in (0, 200, 400)]
    resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, limits[1]))
    try:
        with pytest.raises(OSError):
            write_geotiff(tmp_path / "a.tif", scene, strips)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
