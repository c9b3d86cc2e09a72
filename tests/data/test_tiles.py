import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from support import bitmap, noise, save, save_geotiff

from tapetum.core.classes import IGNORE, Category
from tapetum.core.viewing import ViewSettings
from tapetum.data import crops
from tapetum.data.dataset import Dataset, Instance, Sample
from tapetum.data.looks import look_at
from tapetum.data.mask import Mask
from tapetum.data.pack import read_pack, write_pack
from tapetum.data.pictures import Stored
from tapetum.data.preparing import shaped, split
from tapetum.data.reading import read_dataset
from tapetum.data.settings import AugmentationSettings, Keep, ReadingSettings
from tapetum.data.tiles import tiled, written

CLASSES = tuple(Category(n, str(n)) for n in range(3))


def painted(folder, seed, height, width):
    """Discs in cells of 40 pixels. Each is drawn in the one channel that its label names."""
    rng, (y, x) = np.random.default_rng(seed), np.mgrid[:height, :width]
    pixels, instances = np.zeros((height, width, 3), np.uint8), []
    for top in range(20, height - 19, 40):
        for left in range(20, width - 19, 40):
            disc, label = np.hypot(y - top, x - left) < rng.uniform(9, 18), int(rng.integers(3))
            pixels[disc, label], mask = 255, Mask.from_patch(disc, 0, 0, disc.shape)
            instances.append(Instance(label, mask, mask.bounds))
    picture = Stored(save(folder / "scene.png", pixels))
    sample = Sample("scene.png", picture, (height, width), tuple(instances), look=look_at(picture))
    return Dataset("instances", CLASSES, (sample,))


@given(st.integers(0, 99), st.integers(40, 200), st.integers(130, 260), st.integers(20, 64))
def test_tiles_keep_every_pixel_of_every_object_with_its_class(
    tmp_path_factory, seed, height, width, side
):
    folder = tmp_path_factory.mktemp("tiles")
    dataset = painted(folder, seed, height, width)
    tiles = written(tiled(dataset, side), folder).train
    assert sum(np.prod(tile.size) for tile in tiles) == height * width
    for tile in tiles:
        drawn = np.zeros((*tile.size, 3), bool)
        for each in tile.instances:
            drawn[..., each.label] |= bitmap(each.mask)
            assert each.box == each.mask.bounds
        assert np.array_equal(drawn, tile.picture.pixels() > 0) and max(tile.size) <= side
    assert sum(not x.crowd for tile in tiles for x in tile.instances) >= len(
        dataset.train[0].instances
    )


def test_a_large_picture_that_is_seen_small_keeps_its_labels_in_place(tmp_path, monkeypatch):
    monkeypatch.setattr(crops, "LARGE", 0)
    dataset = painted(tmp_path, 0, 403, 522)
    settings = AugmentationSettings((64, 64), zoom=(0.8, 1.1), symmetry="square")
    cropper = crops.Cropper(settings, ViewSettings(scale=0.45))
    for seed in range(20):
        crop = cropper(dataset, dataset.train[0], None, np.random.default_rng(seed))
        for label, (x1, y1, x2, y2), patch in (each for each in crop.objects if each[2].sum() > 40):
            assert crop.pixels[y1:y2, x1:x2, label][patch].mean() > 190


def test_a_lone_scene_is_split_along_one_line_and_void_where_it_has_no_data(tmp_path):
    bands = np.moveaxis(noise(500, 500), -1, 0).astype(np.uint16) + 1000
    bands[:, :, :130] = 0
    save_geotiff(tmp_path / "in/images/a.tif", bands, nodata=0)
    save_geotiff(tmp_path / "in/masks/a.tif", np.resize(np.uint8([0, 1]), (1, 500, 500)))
    settings = ReadingSettings("masks")
    dataset = shaped(split(read_dataset(tmp_path / "in"), settings), settings)
    write_pack(written(dataset, tmp_path), tmp_path / "pack")
    back = read_pack(tmp_path / "pack")
    assert [s.name for s in back.val] == [f"images/a_400_{x}.tif" for x in (100, 200, 300, 400)]
    assert len(back.samples) == 20 and back.val[0].picture.pixels()[:, 30:].std() > 60
    assert np.array_equal(
        back.labels(back.val[0].class_map.values())[0, 28:32], [IGNORE, IGNORE, 0, 1]
    )


def test_what_keep_leaves_out_is_counted(tmp_path):
    settings = ReadingSettings("instances", tile=64, keep=Keep(train=3))
    dataset = shaped(painted(tmp_path, 0, 192, 192), settings)
    assert len(dataset.train) == 3 and "Kept 3 of 9" in dataset.notes[-1]
