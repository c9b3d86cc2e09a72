import cv2
import numpy as np
import pytest
from PIL import Image
from support import noise, save

from tapetum.core.errors import UserError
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
@pytest.mark.parametrize("shape", [(8, 8), (8, 8, 3)])
def test_deep_pictures_are_refused_not_cut(tmp_path, name, shape):
    cv2.imwrite(str(tmp_path / name), np.full(shape, 3000, np.uint16))
    with pytest.raises(UserError, match="over 8 bits"):
        Stored(tmp_path / name).pixels()


@pytest.mark.parametrize("name", ["a.png", "a.jpg"])
@pytest.mark.parametrize("kept", [0, 20, 1500])
def test_a_cut_file_is_named(tmp_path, name, kept):
    path = save(tmp_path / name, noise())
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(UserError, match=name):
        Stored(path).pixels()


def test_a_huge_picture_is_refused(tmp_path):
    with pytest.raises(UserError, match="million pixels"):
        Stored(save(tmp_path / "a.png", Image.new("1", (12000, 12000)))).pixels()
