import json

import numpy as np
import pytest
from pycocotools.coco import COCO
from support import SQUARE, bitmap, noise, save, write_coco

from tapetum.core.errors import UserError
from tapetum.data.reading import read_dataset

RLE = {"size": [48, 64], "counts": [48, 48, 48 * 62]}


@pytest.fixture
def folder(tmp_path):
    for seed, name in enumerate("ab"):
        save(tmp_path / "my images" / f"{name}.png", noise(seed=seed))
    return tmp_path


def read(path):
    return read_dataset(path, "instances")


def test_splits_that_number_classes_differently_are_matched_by_name(folder):
    both = [{"category_id": 0}, {"category_id": 7}]
    write_coco(folder / "labels/train.json", both, {0: "car", 7: "ship", 9: "unused"})
    write_coco(folder / "labels/valid.json", both, {0: "ship", 7: "plane"}, ["b.png"])
    dataset = read(folder)
    assert dataset.classes == ((0, "car"), (7, "ship"), (10, "plane"))
    assert [each.label for each in dataset.val[0].instances] == [1, 2]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", ["a.png", "A.PNG", "..\\..\\x\\a.png", "C:\\data\\a.png"])
def test_files_as_windows_saves_them(folder, encoding, name):
    (folder / "my images" / "._a.png").write_text("junk")
    file = write_coco(folder / "labels/all.json", [{}], {1: "café"}, [name], encoding)
    dataset = read(file)
    assert dataset.classes == ((1, "café"),)
    assert dataset.train[0].instances[0].mask.bounds == (10, 10, 30, 30)


def test_shapeless_objects_are_counted_and_sound_ones_kept(folder):
    shapes = [[], [[1, 1, 2, 2]], [[1, 1, 5, 5, 9, 9]], [[1, 1, 2, 2], *SQUARE]]
    dataset = read(write_coco(folder / "x.json", [{"segmentation": shape} for shape in shapes]))
    assert [each.mask.area for each in dataset.train[0].instances] == [400]
    assert "3 objects" in dataset.notes[0] and "0 in a.png" in dataset.notes[0]


@pytest.mark.parametrize(("extra", "crowd"), [({}, True), ({"attributes": {"occluded": 0}}, False)])
def test_brush_masks_from_cvat_are_objects_and_true_crowds_are_not(folder, extra, crowd):
    file = write_coco(folder / "x.json", [extra, {"segmentation": RLE, "iscrowd": 1} | extra])
    assert [each.crowd for each in read(file).train[0].instances] == [False, crowd]


def test_each_split_finds_its_own_picture_of_a_shared_name(tmp_path):
    for seed, split in enumerate(["train", "val"]):
        save(tmp_path / "images" / split / "a.png", noise(seed=seed))
        write_coco(tmp_path / "annotations" / f"instances_{split}2017.json", [{}])
    for seed, sample in enumerate(read(tmp_path).samples):
        assert np.array_equal(sample.picture.pixels(), noise(seed=seed))


@pytest.mark.parametrize(
    ("objects", "name", "message"),
    [
        ([{}], "gone.png", "gone.png, which is missing"),
        ([{"segmentation": [], "bbox": [1, 1, 5, 5]}], "a.png", "Boxes alone"),
        ([{}, {"category_id": 5}], "a.png", "5 is missing"),
        ([{"image_id": 5}], "a.png", "no image has the id 5"),
        ([{"segmentation": RLE | {"size": [64, 48]}}], "a.png", "mask's size"),
        ([{"segmentation": [[0, 0, 1e12, 0, 5, 5]]}], "a.png", "far outside"),
    ],
)
def test_bad_labels_are_named(folder, objects, name, message):
    write_coco(folder / "x.json", objects, names=[name])
    with pytest.raises(UserError, match=rf"x\.json.*{message}"):
        read(folder)


def test_a_size_that_contradicts_the_labels_is_refused(folder):
    save(folder / "my images/a.png", noise(64, 48))
    with pytest.raises(UserError, match=r"a\.png is 48×64"):
        read(write_coco(folder / "x.json", [{}]))


def test_an_ambiguous_picture_is_refused(folder):
    save(folder / "others/a.png", noise())
    with pytest.raises(UserError, match="could be"):
        read(write_coco(folder / "x.json", [{}]))


def test_the_tasks_of_one_export_are_one_dataset(tmp_path):
    for seed, task in enumerate(["task_1", "task_2"]):
        save(tmp_path / task / "images/a.png", noise(seed=seed))
        write_coco(tmp_path / task / "annotations/instances_default.json", [{}])
    for seed, sample in enumerate(read(tmp_path).train):
        assert np.array_equal(sample.picture.pixels(), noise(seed=seed))
        assert sample.name == f"task_{seed + 1}/images/a.png"


def test_two_files_that_label_one_picture_are_refused(folder):
    for name in ("old.json", "new.json"):
        write_coco(folder / name, [{}])
    with pytest.raises(UserError, match=r"both label a\.png"):
        read(folder)


def test_ids_may_be_text_and_accents_may_be_decomposed(folder):
    save(folder / "my images/cafe\u0301.png", noise(seed=5))
    objects = [{"id": "x", "image_id": "0", "category_id": "c"}]
    dataset = read(write_coco(folder / "x.json", objects, {"c": "car"}, ["caf\u00e9.png"]))
    assert dataset.classes == ((1, "car"),) and dataset.train[0].instances[0].mask.area == 400


def test_cvats_real_brush_masks_are_objects(real_data, tmp_path):
    (file,) = (real_data / "exports/cvat_rle").rglob("*.json")
    document = json.loads(file.read_text())
    (tmp_path / file.name).write_text(file.read_text())
    for image in document["images"]:
        save(tmp_path / image["file_name"], np.zeros((image["height"], image["width"]), np.uint8))
    objects = [each for sample in read(tmp_path).samples for each in sample.instances]
    assert len(objects) == 75 and not any(each.crowd for each in objects)


def test_vhr10_reads_as_pycocotools_reads_it(real_data):
    dataset = read(real_data / "vhr10")
    assert (len(dataset.train), len(dataset.val), len(dataset.classes)) == (330, 80, 10)
    reference = COCO(real_data / "vhr10/annotations/val.json")
    for sample, image in zip(dataset.val, reference.dataset["images"], strict=True):
        for ours, theirs in zip(sample.instances, reference.imgToAnns[image["id"]], strict=True):
            assert dataset.classes[ours.label].id == theirs["category_id"]
            assert np.array_equal(bitmap(ours.mask), reference.annToMask(theirs))


@pytest.mark.parametrize("tool", ["cvat", "roboflow", "label_studio"])
def test_real_exports_keep_every_object(real_data, tool):
    (file,) = (real_data / "exports" / tool).rglob("*.json")
    found = sum(len(sample.instances) for sample in read(real_data / "exports" / tool).samples)
    assert found == len(json.loads(file.read_text())["annotations"])


def test_a_missing_picture_is_not_taken_from_another_split(tmp_path):
    save(tmp_path / "train/a.png", noise())
    with pytest.raises(UserError, match="missing"):
        read(write_coco(tmp_path / "val.json", [{}], names=["val/a.png"]))


def test_predictions_beside_the_labels_are_not_labels(folder):
    write_coco(folder / "val.json", [{}])
    write_coco(folder / "out/predictions.json", [{"score": 0.9}], names=["b.png"])
    assert [sample.name for sample in read(folder).samples] == ["a.png"]


def test_sizes_as_text_and_padded_names_read_as_clean_ones(folder):
    file = write_coco(folder / "x.json", [{}])
    clean = read(file)
    file.write_text(file.read_text().replace(": 48", ': "48"').replace('"car"', '" car "'))
    assert read(file) == clean


def test_masks_are_not_photos_and_unlisted_pictures_are_named(folder):
    save(folder / "annotations/masks/a.png", noise(seed=7))
    write_coco(folder / "annotations/all.json", [{}])
    dataset = read(folder)
    assert np.array_equal(dataset.train[0].picture.pixels(), noise())
    assert dataset.notes[0].names == ["my images/b.png"]


def test_one_file_may_give_splits_by_its_pictures_folders(tmp_path):
    names = ["train/a.png", "val/a.png"]
    for seed, name in enumerate(names):
        save(tmp_path / name, noise(seed=seed))
    assert [
        s.name for s in read(write_coco(tmp_path / "all.json", [{}], names=names)).val
    ] == names[1:]
