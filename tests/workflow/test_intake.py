from dataclasses import replace

import numpy as np
import pytest
from support import noise, save, scenes

from tapetum.core.classes import Category
from tapetum.core.errors import UserError
from tapetum.data.writing import write_dataset
from tapetum.pipelines.nodes.check import check
from tapetum.workflow.intake import read_sources


@pytest.fixture
def home(tmp_path):
    write_dataset(scenes("masks"), tmp_path / "day")
    write_dataset(scenes("instances"), tmp_path / "aerial")
    for folder in ("train", "test"):
        save(tmp_path / "lol" / folder / "low/a.png", noise(seed=len(folder)) // 8)
        save(tmp_path / "lol" / folder / "high/a.png", np.full((48, 64, 3), 200, np.uint8))
    return tmp_path


def read(home, **folders):
    return read_sources({name: home / folder for name, folder in folders.items()}, None)


def test_pairs_score_an_enhancer(home):
    assert read(home, night="lol/train/low", night_val="lol/test")["night_val"].kind == "pairs"


@pytest.mark.parametrize(
    ("folders", "message"),
    [
        ({"night": "lol/test/low", "night_val": "lol/test"}, "both learned from and scored"),
        ({"night": "lol"}, "bright twins"),
        ({"masks": "day", "night": "lol/train/high"}, "no darker"),
        ({"masks": "day", "night_val": "aerial"}, "only --instances can use"),
    ],
)
def test_parts_that_do_not_suit_each_other_are_refused(home, folders, message):
    with pytest.raises(UserError, match=message):
        read(home, **folders)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"prototypes": 3}, "7 or more"),
        ({"train_on": ["street", "other"]}, "8 or more"),
        ({"score_on": ["other"]}, "match none"),
        ({"train_on": ["whole"], "score_on": ["whole"]}, "no validation split"),
    ],
)
def test_a_model_that_does_not_suit_its_datasets_is_named(changes, message):
    street = scenes("masks")
    datasets = {
        "street": street,
        "other": replace(street, classes=(Category(0, "cat"),)),
        "whole": replace(street, val=()),
    }
    model = {"train_on": ["street"], "score_on": ["street"], "prototypes": 7}
    check({"mine": model}, {}, datasets)
    with pytest.raises(UserError, match=f"models.mine.*{message}"):
        check({"mine": model | changes}, {}, datasets)
