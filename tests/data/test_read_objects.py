"""The formats of objects other than COCO, and archives."""

import base64
import json
import shutil
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rasterio.warp import transform
from support import UTM, bitmap, noise, save, save_geotiff, write_coco

from tapetum.core.errors import UserError
from tapetum.data.reading import read_dataset

ROW = "1 0.25 0.25 0.5 0.25 0.5 0.75 0.25 0.75"  # x from 16 to 32, and y from 12 to 36


def read(path):
    return read_dataset(path, "instances")


def found(dataset, number=0):
    objects = dataset.samples[number].instances
    return [(dataset.classes[x.label].name, x.mask.bounds, x.mask.area) for x in objects]


def write_yolo(folder, settings, row=ROW, layout="{kind}/{split}"):
    for seed, split in enumerate(["train", "valid"]):
        save(folder / layout.format(kind="images", split=split) / "a.b.JPG", noise(seed=seed))
        text = folder / layout.format(kind="labels", split=split) / "a.b.txt"
        text.parent.mkdir(parents=True)
        text.write_bytes(f"\ufeff{row}\r\n\r\n".encode())
    (folder / "data.yaml").write_bytes(settings.encode("utf-8-sig"))
    return folder


@pytest.mark.parametrize(
    ("layout", "settings"),
    [
        (
            "{kind}/{split}",
            "path: /gone/set\ntrain: images/train\nval: images/valid\nnames: [a, no]",
        ),
        (
            "{split}/{kind}",
            "train: ../train/images\r\nval: ../valid/images\r\nnames: {0: a, 1: no}",
        ),
        ("{split}/{kind}", "train: C:\\set\\Train\\images\nval: [valid/images]\nnames: [a, no]"),
        ("{kind}/{split}", "names: [a, no]"),
    ],
)
def test_yolo_as_tools_lay_it_out(tmp_path, layout, settings):
    for path in (write_yolo(tmp_path, settings, layout=layout), tmp_path / "data.yaml"):
        dataset = read(path)
        assert found(dataset) == [("no", (16, 12, 32, 36), 384)] and dataset.classes[0].id == 1
        assert "valid" in dataset.val[0].name and len(dataset.train) == 1


def test_yolo_lists_give_the_splits(tmp_path):
    write_yolo(tmp_path, "train: one.txt\nval: two.txt\nnames: [a, b]")
    (tmp_path / "one.txt").write_text("data/images/valid/a.b.JPG")
    (tmp_path / "two.txt").write_text("./images/train/a.b.JPG")
    assert read(tmp_path).val[0].name == "images/train/a.b.JPG"


def test_yolo_that_scores_its_training_pictures_has_one_split(tmp_path):
    dataset = read(write_yolo(tmp_path, "train: images\nval: images\nnames: [a, b]"))
    assert (len(dataset.train), dataset.val) == (2, ())


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("0 0.5 0.5 0.2 0.2", "Boxes alone"),
        ("7" + ROW[1:], r"a\.b\.txt.*line 1 is of class 7"),
        ("0 10 10 30 10 30 30", "in pixels"),
        (ROW + " 0.9", "odd count"),
        ("0 0,1 0,1 0,3 0,1 0,3 0,3", r"a\.b\.txt is not valid"),
    ],
)
def test_bad_yolo_rows_are_named(tmp_path, row, message):
    with pytest.raises(UserError, match=message):
        read(write_yolo(tmp_path, "names: [a, b]", row))


def test_a_box_among_outlines_is_counted(tmp_path):
    dataset = read(write_yolo(tmp_path, "names: [a, b]", f"{ROW}\n0 0.5 0.5 0.2 0.2"))
    assert "2 boxes with no outline: line 2 in" in dataset.notes[0]


def test_isaid_tiles_read_alike_as_yolo_and_as_coco(real_data):
    coco, yolo = (read(real_data / "isaid" / each) for each in (".", "data.yaml"))
    assert [c.name for c in coco.classes] == [c.name for c in yolo.classes]
    for split in ("train", "val"):
        ours, theirs = (
            {s.picture: [(x.label, x.mask) for x in s.instances] for s in getattr(each, split)}
            for each in (coco, yolo)
        )
        assert ours == theirs


def test_isaids_instance_pictures(real_data):
    dataset = read_dataset(real_data / "isaid_native")
    assert [len(sample.instances) for sample in dataset.samples] == [131, 59]
    assert {c.name for c in dataset.classes} == {"small_vehicle", "large_vehicle", "storage_tank"}


def write_labelme(file, shapes, **more):
    listed = [
        {"label": label, "shape_type": kind, "points": points, "group_id": group} | dict(extra)
        for label, kind, points, group, *extra in shapes
    ]
    file.write_text(json.dumps({"imagePath": "..\\old.png", "shapes": listed} | more))
    return file


def test_labelme_groups_paints_over_and_ignores(tmp_path):
    save(tmp_path / "a.png", noise())
    patch = base64.b64encode(save(tmp_path / ".m.png", np.eye(4, dtype=bool)).read_bytes()).decode()
    shapes = [
        ("car", "rectangle", [[10, 10], [0, 0]], 0),
        ("car", None, [[20, 0], [30, 0], [30, 10], [20, 10]], 0),
        ("dog", "rectangle", [[5, 0], [10, 10]], None),
        ("ball", "circle", [[40, 30], [50, 30]], None),
        ("cat", "mask", [[2, 40], [5, 43]], None, ("mask", patch)),
        ("dog", "point", [[1, 1]], None),
        ("__ignore__", "rectangle", [[60, 0], [64, 4]], None),
    ]
    write_labelme(tmp_path / "a.json", shapes)
    dataset = read(tmp_path)
    car, dog, ball, cat = found(dataset)
    assert (car, dog) == (("car", (0, 0, 30, 10), 150), ("dog", (5, 0, 10, 10), 50))
    assert ball[2] == pytest.approx(314, abs=6) and cat == ("cat", (2, 40, 6, 44), 4)
    assert "__ignore__" in str(dataset.notes) and "1 objects with no area" in str(dataset.notes)


def test_labelme_may_hold_its_picture_and_boxes_alone_are_refused(tmp_path):
    data = base64.b64encode(save(tmp_path / ".a.png", noise()).read_bytes()).decode()
    write_labelme(
        tmp_path / "a.json", [("x", None, [[0, 0], [9, 0], [9, 9]], None)], imageData=data
    )
    assert np.array_equal(read(tmp_path).train[0].picture.pixels(), noise())
    write_labelme(tmp_path / "a.json", [("x", "rectangle", [[0, 0], [9, 9]], None)], imageData=data)
    with pytest.raises(UserError, match="Boxes alone"):
        read(tmp_path)


def write_geojson(file, rings, crs="EPSG:4326", swapped=False, **more):
    """`rings` are boxes in the pixels of a scene on the `UTM` grid: an outline, then its holes."""

    def ring(x1, y1, x2, y2):
        corners = [UTM @ xy for xy in [(x1, y1), (x2, y1), (x2, y2), (x1, y2), (x1, y1)]]
        xs, ys = transform("EPSG:32633", crs, *zip(*corners, strict=True))
        return np.column_stack([ys, xs] if swapped else [xs, ys]).tolist()

    geometry = {"type": "Polygon", "coordinates": [ring(*each) for each in rings]}
    feature = {"type": "Feature", "geometry": geometry, "properties": {"Class": "roof"}}
    file.write_text(json.dumps({"type": "FeatureCollection", "features": [feature]} | more))


@pytest.mark.parametrize("legacy", [False, True])
def test_geojson_lands_on_its_geotiff(tmp_path, legacy):
    save_geotiff(tmp_path / "scene.tif", np.moveaxis(noise(), -1, 0))
    named = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::3857"}}
    write_geojson(
        tmp_path / "x.geojson",
        [(10, 5, 30, 25), (15, 10, 20, 15)],
        "EPSG:3857" if legacy else "EPSG:4326",
    )
    if legacy:
        with pytest.raises(UserError, match="names no `crs`"):
            read(tmp_path)
        document = json.loads((tmp_path / "x.geojson").read_text())
        (tmp_path / "x.geojson").write_text(json.dumps(document | {"crs": named}))
    assert found(read_dataset(tmp_path)) == [("roof", (10, 5, 30, 25), 375)]


def test_geojson_with_latitude_first_is_refused(tmp_path):
    save_geotiff(tmp_path / "scene.tif", np.moveaxis(noise(), -1, 0))
    write_geojson(tmp_path / "x.geojson", [(10, 5, 30, 25)], swapped=True)
    with pytest.raises(UserError, match="longitude before latitude"):
        read(tmp_path)


def test_an_archive_reads_as_its_folder_and_is_named_in_faults(tmp_path):
    folder = write_yolo(tmp_path / "mes données", "names: [a, b]")
    archive = tmp_path / "export.zip"
    shutil.make_archive(tmp_path / "export", "zip", tmp_path, folder.name)
    assert found(read_dataset(archive)) == found(read(folder))
    with zipfile.ZipFile(archive, "a") as zipped:
        zipped.writestr("mes données\\images\\train\\bad.png", "broken")
    with pytest.raises(UserError, match=r"export\.zip/mes données/images/train/bad\.png"):
        read(archive)


@given(st.tuples(*[st.integers(0, 20)] * 2, *[st.integers(1, 25)] * 2))
def test_a_rectangle_is_the_same_pixels_in_every_format(tmp_path_factory, box):
    x1, y1, x2, y2 = box[0], box[1], box[0] + box[2], box[1] + box[3]
    points = np.array([(x1, y1), (x2, y1), (x2, y2), (x1, y2)])
    coco, labelme, yolo, geo = folders = [tmp_path_factory.mktemp("set") for _ in range(4)]
    for folder in folders:
        save_geotiff(folder / "a.tif", np.moveaxis(noise(), -1, 0))
    write_coco(coco / "x.json", [{"segmentation": [points.ravel().tolist()]}], names=["a.tif"])
    write_labelme(labelme / "a.json", [("car", "polygon", points.tolist(), None)])
    (yolo / "a.txt").write_text("0 " + " ".join(f"{n:.6f}" for n in (points / (64, 48)).ravel()))
    write_geojson(geo / "a.geojson", [(x1, y1, x2, y2)])
    expected = np.zeros((48, 64), bool)
    expected[y1:y2, x1:x2] = True
    for folder in folders:
        (each,) = read_dataset(folder).train[0].instances
        assert np.array_equal(bitmap(each.mask), expected)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=7) | st.dictionaries(st.sampled_from(["size", "counts"]), inner)
    ),
)


@given(
    st.sampled_from(["segmentation", "bbox", "area", "iscrowd", "category_id", "attributes"]),
    VALUES,
)
def test_any_value_in_a_label_is_read_or_refused_with_a_message(tmp_path_factory, key, value):
    folder = tmp_path_factory.mktemp("set")
    save(folder / "a.png", noise())
    try:
        dataset = read(write_coco(folder / "x.json", [{}, {key: value}]))
    except UserError as error:
        assert "x.json" in str(error)
    else:
        assert all(np.isfinite(x.box).all() and x.mask.area for x in dataset.train[0].instances)


def test_yolo_poses_and_rival_lists_of_names_are_refused(tmp_path):
    with pytest.raises(UserError, match="for poses"):
        read(write_yolo(tmp_path, "names: [a, b]\nkpt_shape: [4, 3]"))
    (tmp_path / "data.yaml").unlink()
    for split, names in {"train": "cow\nsheep", "valid": "sheep\ncow"}.items():
        (tmp_path / "labels" / split / "classes.txt").write_text(names)
    with pytest.raises(UserError, match="differ"):
        read(tmp_path)


def test_an_elevation_model_beside_a_scene_is_left_out(tmp_path):
    save_geotiff(tmp_path / "ortho.tif", np.moveaxis(noise(), -1, 0))
    save_geotiff(tmp_path / "dsm.tif", np.ones((1, 48, 64), np.float32))
    write_geojson(tmp_path / "x.geojson", [(10, 5, 30, 25)])
    dataset = read(tmp_path)
    assert [s.name for s in dataset.samples] == ["ortho.tif"] and "dsm.tif" in dataset.notes[0]
