import numpy as np
import pytest
from PIL import Image
from support import noise, save

from tapetum.core.classes import IGNORE, Category
from tapetum.core.errors import UserError
from tapetum.data.reading import read_dataset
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


@pytest.mark.parametrize(
    ("mask", "cause"), [(noise(), "colours"), (stripes(0, 1).T, "is for 48×64")]
)
def test_bad_masks_are_named(tmp_path, mask, cause):
    with pytest.raises(UserError, match=rf"{cause}.*a\.png|a\.png .*{cause}"):
        read_dataset(write(tmp_path, mask), "masks")


@pytest.mark.parametrize("layout", ["{kind}/{split}", "{split}/{kind}"])
def test_splits_are_found_and_what_is_left_out_is_named(tmp_path, layout):
    for split in ("train", "val", "test"):
        save(tmp_path / layout.format(kind="images", split=split) / "a.png", noise(seed=len(split)))
        save(tmp_path / layout.format(kind="masks", split=split) / "a.png", stripes(0, 1))
    save(tmp_path / layout.format(kind="images", split="train") / "lone.png", noise())
    dataset = read_dataset(tmp_path)
    assert "train" in dataset.train[0].name and "val" in dataset.val[0].name
    assert len(dataset.samples) == 2
    assert "lone.png" in dataset.notes[0] and "test split" in dataset.notes[1]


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


COLOURS = np.array([(0, 0, 0), (128, 64, 128), (64, 0, 128)], np.uint8)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "labelmap.txt",
            "# label:color_rgb:parts:actions\nsky:0,0,0::\nroad:128,64,128::\ncar 2:64,0,128::",
        ),
        ("class_dict.csv", "name,r,g,b\r\nsky, 0, 0, 0\r\nroad,128,64,128\r\ncar 2,64,0,128\r\n"),
        ("label_colors.txt", "0 0 0\tsky\n128 64 128\troad\n64 0 128\tcar 2\n"),
        ("classes.txt", "sky #000000\nroad #804080\ncar 2 #400080\n"),
    ],
)
def test_colours_are_matched_to_their_table(tmp_path, name, text):
    write(tmp_path, COLOURS[stripes(2, 1, 0, 1)])
    save(tmp_path / "images/b.png", noise(seed=1))
    save(tmp_path / "masks/b.png", COLOURS[stripes(0)])  # all grey, yet a colour too
    (tmp_path / name).write_text(text)
    dataset = read_dataset(tmp_path)
    assert [c.name for c in dataset.classes] == ["sky", "road", "car 2"]
    assert labels_of(dataset) == [2, 1, 0, 1] and not dataset.train[1].class_map.values().any()


def test_colours_with_no_table_are_classes_and_unlisted_ones_are_named(tmp_path):
    write(tmp_path, COLOURS[stripes(2, 1, 0, 1)])
    assert [c.name for c in read_dataset(tmp_path).classes] == ["#000000", "#400080", "#804080"]
    (tmp_path / "classes.txt").write_text("sky 0,0,0\nroad 128,64,128")
    with pytest.raises(UserError, match=r"a\.png holds the colour 64,0,128"):
        read_dataset(tmp_path)


def test_a_smoothed_binary_mask_is_refused(tmp_path):
    mask = np.zeros((48, 64), np.uint8)
    mask[24:], mask[23] = 255, np.arange(64) * 3
    with pytest.raises(UserError, match="smoothing"):
        read_dataset(write(tmp_path, mask))


@pytest.mark.parametrize(
    ("picture", "mask"),
    [
        ("train/a.jpg", "train/a_mask.png"),
        ("train/a.png", "trainannot/a.png"),
        ("train/a.png", "train_labels/a_L.png"),
        ("img_dir/train/a.jpg", "ann_dir/train/a.png"),
        ("JPEGImages/a.jpg", "SegmentationClass/a.png"),
        ("mes images/Train Images/A.JPG", "mes images/Train Masks/a.png"),
        ("all/a.jpg", "all/a.png"),
    ],
)
def test_masks_are_found_wherever_tools_put_them(tmp_path, picture, mask):
    save(tmp_path / picture, noise(), format="JPEG")
    save(tmp_path / mask, stripes(0, 1))
    (tmp_path / mask).with_name("Thumbs.db").write_text("junk")
    (tmp_path / picture).with_name(".DS_Store").write_text("junk")
    (tmp_path / "_classes.csv").write_text("Pixel Value, Class\n0, background\n1, crack")
    dataset = read_dataset(tmp_path)
    assert dataset.classes == ((0, "background"), (1, "crack")) and not dataset.notes
    assert len(dataset.samples) == 1 and labels_of(dataset) == [0, 1, 0, 1]


def test_lists_give_the_splits_of_a_flat_folder(tmp_path):
    for seed, (stem, split) in enumerate({"a": "train", "b c": "val"}.items()):
        save(tmp_path / f"images/{stem}.png", noise(seed=seed))
        save(tmp_path / f"labels/{stem}.png", stripes(0, 1))
        (tmp_path / f"{split}.txt").write_text(f"{stem}\r\n")
    assert [s.name for s in read_dataset(tmp_path).val] == ["images/b c.png"]


def test_cityscapes_layout_gives_masks_and_objects(tmp_path):
    ids, numbers = stripes(7, 26, 0, 23), np.full((48, 64), 7, np.uint16)
    numbers[:10, :10], numbers[20:30, :5], numbers[40:, 50:] = 26000, 26001, 24
    for seed, split in enumerate(["train", "val"]):
        save(tmp_path / f"leftImg8bit/{split}/ulm/ulm_0_1_leftImg8bit.png", noise(seed=seed))
        for ending, values in {"labelIds": ids, "instanceIds": numbers, "color": noise()}.items():
            save(tmp_path / f"gtFine/{split}/ulm/ulm_0_1_gtFine_{ending}.png", values)
    masks, objects = read_dataset(tmp_path), read_dataset(tmp_path, "instances")
    assert labels_of(masks) == [0, 13, IGNORE, 10] and len(masks.val) == 1 and len(masks.notes) == 1
    found = [
        (objects.classes[x.label].name, x.mask.area, x.crowd) for x in objects.val[0].instances
    ]
    assert found == [("person", 112, True), ("car", 100, False), ("car", 50, False)]


@pytest.mark.parametrize("text", ["1 road\n0 sky", "1,road,128,64,128\n0,sky,0,0,0"])
def test_a_line_may_state_its_value(tmp_path, text):
    assert read_dataset(write(tmp_path, stripes(0, 1), text)).classes == ((0, "sky"), (1, "road"))


def test_a_foreground_that_is_1_here_and_255_there_is_refused(tmp_path):
    write(tmp_path, stripes(0, 1), "sky\nroad")
    save(tmp_path / "images/b.png", noise(seed=1))
    save(tmp_path / "masks/b.png", stripes(0, 255))
    with pytest.raises(UserError, match=r"b\.png holds 0 and 255"):
        read_dataset(tmp_path)


def test_lists_tell_pictures_of_one_name_apart(tmp_path):
    for seed, split in enumerate(["train", "val"]):
        save(tmp_path / f"images/{seed}/a.png", noise(seed=seed))
        save(tmp_path / f"masks/{seed}/a.png", stripes(0, 1))
        (tmp_path / f"{split}.txt").write_text(
            f"/gone/images/{seed}/a.png /gone/masks/{seed}/a.png"
        )
    assert [s.name for s in read_dataset(tmp_path).samples] == ["images/0/a.png", "images/1/a.png"]
