import numpy as np
import pytest
from PIL import Image
from support import noise, save

from tapetum.core.classes import IGNORE, Category
from tapetum.core.errors import UserError
from tapetum.data.reading import kind_of_labels, read_dataset
from tapetum.data.writing import write_dataset


def stripes(*values, dtype=np.uint8):
    return np.resize(np.array(values, dtype), (48, 64))


def write(folder, mask, names=None):
    save(folder / "images/a.JPG", noise(), format="JPEG")
    save(folder / "masks/a.png", mask)
    if names:
        (folder / "classes.txt").write_bytes(names.encode())
    return folder


def labels_of(dataset):
    return dataset.labels(dataset.train[0].class_map.values())[0, :4].tolist()


def test_a_palettes_indices_are_the_labels(tmp_path):
    mask = Image.fromarray(stripes(0, 1, 2, 255))
    mask.putpalette(noise(16, 16).tobytes())
    assert labels_of(read_dataset(write(tmp_path, mask), "masks")) == [0, 1, 2, IGNORE]


def test_sixteen_bit_values_with_gaps(tmp_path):
    dataset = read_dataset(write(tmp_path, stripes(7, 300, 7, 1000, dtype=np.uint16)), "masks")
    assert [category.id for category in dataset.classes] == [7, 300, 1000]
    assert labels_of(dataset) == [0, 1, 0, 2]


def test_white_in_a_binary_mask_is_the_foreground(tmp_path):
    dataset = read_dataset(write(tmp_path, stripes(0, 255)), "masks")
    assert labels_of(dataset) == [0, 1, 0, 1] and "foreground" in dataset.notes[0]


def test_class_names_as_windows_saves_them(tmp_path):
    dataset = read_dataset(write(tmp_path, stripes(0, 1), "\ufeffsky \r\ncafé\r\n\r\n"), "masks")
    assert dataset.classes == ((0, "sky"), (1, "café"))


def test_an_unnamed_value_asks_for_ignore(tmp_path):
    write(tmp_path, stripes(0, 1, 11, 0), "sky\nroad\n")
    with pytest.raises(UserError, match=r"a\.png holds the value 11.*--ignore 11"):
        read_dataset(tmp_path, "masks")
    assert labels_of(read_dataset(tmp_path, "masks", ignore=11)) == [0, 1, IGNORE, 0]


@pytest.mark.parametrize(("mask", "cause"), [(noise(), "colours"), (stripes(0, 1).T, "48×64")])
def test_bad_masks_are_named(tmp_path, mask, cause):
    with pytest.raises(UserError, match=rf"a\.png .*{cause}"):
        read_dataset(write(tmp_path, mask), "masks")


@pytest.mark.parametrize("layout", ["{kind}/{split}", "{split}/{kind}"])
def test_splits_are_found_and_what_is_left_out_is_named(tmp_path, layout):
    for split in ("train", "val", "test"):
        save(tmp_path / layout.format(kind="images", split=split) / "a.png", noise())
        save(tmp_path / layout.format(kind="masks", split=split) / "a.png", stripes(0, 1))
    save(tmp_path / layout.format(kind="images", split="train") / "lone.png", noise())
    dataset = read_dataset(tmp_path, kind_of_labels(tmp_path))
    assert "train" in dataset.train[0].name and "val" in dataset.val[0].name
    assert len(dataset.samples) == 2
    assert "lone.png" in dataset.notes[0] and "other splits" in dataset.notes[1]


def test_labels_follow_a_models_classes_by_name(tmp_path):
    dataset = read_dataset(write(tmp_path, stripes(0, 1, 2, 0), "sky\nroad\ndog\n"), "masks")
    matched = dataset.with_classes([Category(0, "road"), Category(1, "car"), Category(2, "sky")])
    assert labels_of(matched) == [2, 0, IGNORE, 2] and "dog" in matched.notes[-1]
    with pytest.raises(UserError, match="match none"):
        dataset.with_classes([Category(0, "ship")])


def test_camvid(real_data):
    dataset = read_dataset(real_data / "camvid", "masks", ignore=11)
    assert (len(dataset.train), len(dataset.val), len(dataset.classes)) == (260, 100, 11)


def test_unnamed_classes_keep_their_meaning_when_written_out(tmp_path):
    dataset = read_dataset(write(tmp_path / "in", stripes(0, 1, 2, 3)), "masks", ignore=0)
    write_dataset(dataset, tmp_path / "out")
    back = read_dataset(tmp_path / "out", "masks").with_classes(dataset.classes)
    assert labels_of(back) == labels_of(dataset) == [IGNORE, 0, 1, 2]
