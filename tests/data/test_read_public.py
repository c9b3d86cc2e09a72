"""The public datasets' layouts and encodings, and iSAID's tiles."""

import miniatures
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from miniatures import PLANE, SMALL_VEHICLE, contents, encoded, street, texture
from PIL import Image
from support import bitmap

from tapetum.core.classes import IGNORE
from tapetum.core.errors import UserError
from tapetum.data.public.catalogue import catalogue, public_datasets
from tapetum.data.public.isaid import windows
from tapetum.data.public.reading import read_public
from tapetum.workflow.downloads import files_in

COUNTS = {
    "isaid": (2, 1),
    "vhr10": (4, 1),
    "lol": (2, 0),
    "lol_eval15": (0, 1),
    "cityscapes": (1, 1),
    "nightcity": (2, 1),
    "nightcity_fine": (2, 1),
    "bdd100k": (4, 2),
    "bdd100k_night": (2, 1),
    "camvid": (1, 1),
    "dark_zurich": (0, 1),
    "acdc_night": (1, 1),
}


@pytest.fixture
def read(tmp_path):
    def read(name, changes=(), instead=None):
        members = {}
        for file in catalogue()["sources"][public_datasets()[name].source]["files"]:
            each = contents()[file]
            is_archive = isinstance(each, dict)
            members |= {f"{file}/{k}": v for k, v in each.items()} if is_archive else {file: each}
        for path, data in (instead or members | dict(changes)).items():
            if data is not None:
                (tmp_path / "copy" / path).parent.mkdir(parents=True, exist_ok=True)
                (tmp_path / "copy" / path).write_bytes(data)
        return read_public(name, files_in([tmp_path / "copy"], "lol", tmp_path), tmp_path)

    return read


@pytest.mark.parametrize("name", public_datasets())
def test_each_layout_reads_to_the_same_meaning(name, read):
    dataset = read(name)
    assert (dataset.kind, len(dataset.train), len(dataset.val)) == (
        public_datasets()[name].kind,
        *COUNTS[name],
    )
    for sample in dataset.samples:
        assert sample.picture.pixels().shape[:2] == sample.size
        if sample.class_map:
            labels = dataset.labels(sample.class_map.values())
            assert labels.shape == sample.size and (labels[-1] == IGNORE).all()
            names = [dataset.classes[label].name for label in np.unique(labels[labels != IGNORE])]
            assert sorted(names) == ["car", "road", "sky"]
            assert dataset.classes[labels[0, 0]].name == "sky"


def test_bdd100ks_night_is_derived_from_the_tags_of_both_files(read):
    night = read("bdd100k_night")
    assert [sample.name for sample in night.samples] == ["n1.jpg", "n2.jpg", "n3.jpg"]
    assert night.notes == ("A derived split: the pictures tagged `night`. 1 have no tag.",)
    assert "1 pictures that lie across their labels: turned" in read("bdd100k").notes[0]


def test_counts_that_differ_from_the_published_are_reported(read):
    assert "where 2,975 and 500 were published" in read("cityscapes").notes[-1]


def test_a_picture_in_both_splits_is_not_trained_on(read):
    picture, label = street(0, miniatures.IDS)
    twin = {"a/images/val/Dubai_0016.png": picture, "a/label/val/Dubai_0016_labelIds.png": label}
    assert [sample.name for sample in read("nightcity", twin).train] == ["Chicago_0004.png"]


@pytest.mark.parametrize(
    ("name", "label", "values"),
    [
        ("nightcity", "label/{}/{}_labelIds.png", miniatures.TRAIN_IDS),
        ("nightcity_fine", "{}/lbl/{}_trainIds.png", miniatures.IDS),
    ],
)
def test_the_wrong_encoding_is_refused(name, label, values, read):
    picture = "images/{}/{}.png" if name == "nightcity" else "{}/img/{}.png"
    pictures, labels = miniatures.streets(picture, label, values, {"train": ["a"], "val": ["b"]})
    with pytest.raises(UserError, match="hold Cityscapes'"):
        read(name, instead=pictures | labels)


def test_missing_parts_are_named(read):
    with pytest.raises(UserError, match=r"iSAID lacks P0003_instance_id_RGB.png"):
        read("isaid", {"val_instance_masks.zip/images/P0003_instance_id_RGB.png": None})
    with pytest.raises(UserError, match=r"0 pictures for training and 0 for validation in acdc"):
        read("acdc_night", instead={"a.png": b""})


def test_rival_versions_and_a_missing_split_are_refused(read):
    corrected = {"NightLab/val/Helsinki_0001_labelIds.png": street(5, miniatures.IDS[::-1])[1]}
    with pytest.raises(UserError, match=r"NightLab/val/Helsinki_0001_labelIds.png differ"):
        read("nightcity", corrected)
    pictures, labels = miniatures.streets(
        "{}/img/{}.png", "{}/lbl/{}_trainIds.png", [0] * 4, {"train": ["a", "b"]}
    )
    with pytest.raises(UserError, match="and 0 for validation"):
        read("nightcity_fine", instead=pictures | labels)


def test_isaids_own_archives_take_their_split_from_their_folders(tmp_path):
    archives = []
    for name in catalogue()["sources"]["isaid"]["files"]:
        members = {path[path.index("images/") :]: data for path, data in contents()[name].items()}
        split = "val" if "val" in name else "train"
        archives.append(tmp_path / split / f"part{len(archives)}" / "images.zip")
        archives[-1].parent.mkdir(parents=True)
        archives[-1].write_bytes(miniatures.archive("images.zip", members))
    dataset = read_public("isaid", files_in(archives, "isaid", tmp_path), tmp_path)
    assert (len(dataset.train), len(dataset.val)) == COUNTS["isaid"]


def test_the_devkits_windows():
    assert list(windows("P2", 801, 1500))[:3] == [f"P2_0_800_{x}_{x + 800}" for x in (0, 600, 700)]
    assert windows("P2", 525, 6402) == {"P2": np.s_[:525, :6402]}


@given(st.integers(801, 5000), st.integers(801, 5000))
def test_tiles_cover_a_scene_and_stay_inside(height, width):
    covered = np.zeros((height, width), bool)
    for place in windows("P0", height, width).values():
        assert covered[place].shape == (800, 800)
        covered[place] = True
    assert covered.all()


def test_tiles_are_labelled_by_the_devkits_rules(read):
    pixels = texture((900, 1500), 0)
    codes, colours = np.zeros_like(pixels), np.zeros_like(pixels)

    def paint(x, y, width, height, code, colour=SMALL_VEHICLE):
        place = np.s_[y : y + height, x : x + width]
        codes[place], colours[place] = code, colour

    paint(10, 10, 30, 30, (0, 0, 1), PLANE)
    paint(20, 20, 5, 5, (0, 0, 0), (0, 0, 0))  # a hole, which fills
    paint(50, 10, 20, 20, (231, 3, 0))  # code 999
    paint(80, 10, 5, 2, (0, 0, 2))  # ten pixels
    paint(100, 10, 20, 20, (0, 0, 3))
    paint(130, 10, 1, 1, (0, 0, 3))  # a speck, which takes its object with it
    paint(590, 850, 20, 20, (0, 0, 4))  # across a seam
    parts = {"": pixels, "_instance_id_RGB": codes, "_instance_color_RGB": colours}
    scenes = [("train", "P0001"), ("val", "P0002"), ("train", "P1527")]
    dataset = read(
        "isaid",
        instead={f"{s}/{n}{end}.png": encoded(x) for s, n in scenes for end, x in parts.items()},
    )
    found = {
        tile.name: [(dataset.classes[each.label].name, each.box) for each in tile.instances]
        for tile in dataset.train
    }
    assert found == {
        "P0001_0_800_0_800.png": [("plane", (10, 10, 39, 39))],
        "P0001_100_900_0_800.png": [("small_vehicle", (590, 750, 609, 769))],
        "P0001_100_900_600_1400.png": [("small_vehicle", (0, 750, 9, 769))],
    }
    plane = dataset.train[0].instances[0]
    assert (plane.mask.area, plane.area) == (29 * 29, 30 * 30 - 5 * 5)
    assert len(dataset.val) == 6
    assert np.array_equal(dataset.val[-1].picture.pixels(), pixels[100:, 700:])


def test_real_scenes_keep_their_objects(real_data, tmp_path):
    folder = real_data / "isaid_native"
    dataset = read_public("isaid", files_in([folder], "isaid", tmp_path), tmp_path)
    assert (len(dataset.train), len(dataset.val)) == (4, 4)
    codes = np.asarray(Image.open(folder / "val/images/P0003_instance_id_RGB.png").convert("RGB"))
    seen = set()
    for tile in dataset.val:
        top, _, left, _ = map(int, tile.name[6:-4].split("_"))
        for instance in tile.instances:
            under = codes[top : top + 800, left : left + 800][bitmap(instance.mask)]
            colours, counts = np.unique(under, axis=0, return_counts=True)
            assert counts.max() > 0.95 * counts.sum() - 2
            seen.add(tuple(colours[counts.argmax()]))
    assert len(seen) == 59
    names = {
        dataset.classes[each.label].name for tile in dataset.samples for each in tile.instances
    }
    assert names == {"small_vehicle", "large_vehicle", "storage_tank"}
