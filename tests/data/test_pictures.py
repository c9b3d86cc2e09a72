from io import BytesIO

import cv2
import numpy as np
import pytest
import rasterio
from PIL import Image
from rasterio.enums import ColorInterp
from support import noise, save, save_geotiff

from tapetum.core.errors import UserError
from tapetum.data.looks import look_at
from tapetum.data.pictures import Stored


@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, -1), (8, 1)])
def test_photos_are_read_upright(tmp_path, orientation, turns):
    exif = Image.Exif()
    exif[0x0112] = orientation
    path = save(tmp_path / "a.png", noise(), exif=exif)
    assert np.array_equal(Stored(path).pixels(), np.rot90(noise(), turns))


def test_a_fourth_channel_is_dropped_not_blended(tmp_path):
    path = save(tmp_path / "a.png", np.dstack([noise(), noise(seed=1)[..., 0]]))
    assert np.array_equal(Stored(path).pixels(), noise())


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
@pytest.mark.parametrize("channels", [1, 3])
def test_a_deep_picture_keeps_its_dark_detail(tmp_path, name, channels):
    deep = noise()[..., :channels].astype(np.uint16) * 2  # under a hundredth of its range
    cv2.imwrite(str(tmp_path / name), deep[..., ::-1])
    stored = Stored(tmp_path / name)
    assert abs(stored.pixels() - deep / 2).max() <= 2
    assert np.array_equal(Image.open(BytesIO(stored.encoded())), stored.pixels())


@pytest.mark.parametrize("name", ["a.png", "a.jpg"])
@pytest.mark.parametrize("kept", [0, 20, 1500])
def test_a_cut_file_is_named(tmp_path, name, kept):
    path = save(tmp_path / name, noise())
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(UserError, match=name):
        Stored(path).pixels()


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_glance_gives_the_upright_size(tmp_path, name, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    stored = Stored(save(tmp_path / name, noise(400, 800), exif=exif))
    assert (
        look_at(stored).size
        == stored.pixels().shape[:2]
        == ((800, 400) if orientation > 4 else (400, 800))
    )


def test_a_scene_is_stretched_once_and_not_by_window(tmp_path):
    ramp = np.linspace(0, 0.01, 6000, dtype=np.float32).reshape(1, 60, 100)
    ramp[0, :5] = np.nan
    scene = Stored(save_geotiff(tmp_path / "a.tif", ramp)).open()
    whole = scene.read()
    assert np.array_equal(scene.read((10, 20, 50, 40)), whole[20:40, 10:50])
    assert whole[-1, -1, 0] == 255 and whole[6].max() < 10 and not whole[:5].any()
    assert scene.valid().sum() == 5500


def test_infrared_is_not_alpha_and_bands_can_be_chosen(tmp_path):
    bands = np.moveaxis(np.dstack([noise(), noise(seed=1)[..., 0]]), -1, 0)
    path = save_geotiff(tmp_path / "a.tif", bands)
    assert Stored(path).open().valid() is None and np.array_equal(Stored(path).pixels(), noise())
    assert np.array_equal(Stored(path, bands=(3, 2, 1)).pixels(), noise()[..., ::-1])
    with pytest.raises(UserError, match="no band 5"):
        Stored(path, bands=(5,)).pixels()
    bands[3] = 255 * (np.arange(64) >= 10)
    assert Stored(save_geotiff(path, bands)).open().valid().sum() == 48 * 54


@pytest.mark.parametrize(
    ("dtype", "fill", "nodata", "bands"),
    [
        ("float32", np.finfo("float32").min, -3.40282e38, 3),
        ("int16", -9999, -9999, 1),
        ("uint16", 0, None, 3),
    ],
)
def test_a_border_does_not_flatten_a_deep_scene(tmp_path, dtype, fill, nodata, bands):
    values = np.moveaxis(noise(), -1, 0).astype(dtype) + 7000
    values[:bands, :, :10] = fill
    pixels = Stored(save_geotiff(tmp_path / "a.tif", values, nodata=nodata)).pixels()
    assert abs(pixels[:, 10:].astype(int) - noise()[:, 10:]).max() <= 2


def test_a_plain_grey_tiff_is_turned_and_not_scrambled(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    path = save(tmp_path / "a.tif", noise()[..., 0], exif=exif)
    assert np.array_equal(Stored(path).pixels()[..., 0], np.rot90(noise()[..., 0], -1))


@pytest.mark.parametrize(
    ("count", "options"),
    [
        (3, {"photometric": "MINISBLACK"}),
        (4, {"photometric": "RGB", "interleave": "band"}),
        (3, {"bigtiff": "YES", "endianness": "BIG"}),
    ],
)
def test_tiffs_that_only_gdal_reads(tmp_path, count, options):
    bands = np.moveaxis(np.dstack([noise(), noise(seed=1)]), -1, 0)[:count]
    path = save_geotiff(tmp_path / "a.tif", bands, None, None, **options)
    assert np.array_equal(Stored(path).pixels(), noise())


@pytest.mark.parametrize(
    ("count", "dtype", "nodata"),
    [(6, "uint16", None), (4, "float32", None), (4, "uint16", None), (4, "uint8", 0)],
)
def test_an_alpha_band_marks_nodata_in_any_layout(tmp_path, count, dtype, nodata):
    bands = np.full((count, 48, 64), 255, dtype)
    bands[-1, :, :10] = 0
    path = save_geotiff(tmp_path / "a.tif", bands, nodata=nodata)
    with rasterio.open(path, "r+") as file:
        file.colorinterp = [*file.colorinterp[:-1], ColorInterp.alpha]
    assert np.array_equal(Stored(path).open().valid(), bands[-1] > 0)


@pytest.mark.parametrize(("dtype", "nodata"), [("uint16", 65535), ("uint8", 15), ("int8", -1)])
def test_a_label_rasters_nodata_is_void(tmp_path, dtype, nodata):
    path = save_geotiff(tmp_path / "a.tif", np.array([[[0, 3, nodata]]], dtype), nodata=nodata)
    assert Stored(path).values().tolist() == [[0, 3, 255]]
