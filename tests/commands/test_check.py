import json

import numpy as np
import pytest
from PIL import Image
from support import noise, run, save, write_coco

from tapetum.core.files import file_digest


@pytest.fixture
def dataset(tmp_path):
    for seed, name in enumerate("abcd"):
        save(tmp_path / f"set/{name}.png", noise(seed=seed) // 2)
    classes = {1: "car", 2: "ship"}
    write_coco(tmp_path / "set/train.json", [{}, {"category_id": 2}], classes, ["a.png", "b.png"])
    write_coco(tmp_path / "set/val.json", [{}], classes, ["c.png"])
    write_coco(tmp_path / "set/test.json", [{}], classes, ["d.png"])
    return tmp_path / "set"


def test_check_counts_draws_and_changes_nothing(dataset):
    before = {file: file_digest(file) for file in dataset.iterdir()}
    output = run(dataset.parent, "tapetum", "check", "set", "--json", "--sheet", "labels.jpg")
    found = json.loads(output.stdout)
    assert (found["images"], found["instances"], found["classes"]) == (4, 4, ["car", "ship"])
    assert found["splits"]["val"]["by_class"] == {"car": 1, "ship": 0}
    assert found["problems"] == ["The val split lacks the classes ship."]
    assert found["object_sides"]["median"] == 20
    assert found["brightness"]["median"] == pytest.approx(63.5, abs=2)
    assert np.array(Image.open(dataset.parent / "labels.jpg")).max() > 200
    assert before == {file: file_digest(file) for file in dataset.iterdir()}


def test_check_names_every_fault_and_exits_1(dataset):
    (dataset / "a.png").unlink()
    (dataset / "b.png").write_text("broken")
    save(dataset / "c.png", noise(64, 48))
    result = run(dataset, "tapetum", "check", ".", succeeds=False)
    for words in ("a.png, which is missing", "Cannot read b.png", "c.png is 48×64"):
        assert words in result.stdout
    assert result.returncode == 1 and "would refuse" in result.stderr
