"""The teacher, with its real weights."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from support import noise, scenes, tiny_trainer

from tapetum.core.classes import Category
from tapetum.core.errors import UserError
from tapetum.data.darkening import darken_pixels
from tapetum.data.dataset import Dataset
from tapetum.data.pack import read_pack, write_pack
from tapetum.data.pictures import Rendered
from tapetum.data.settings import TeacherSettings
from tapetum.inference.labelling import labelled
from tapetum.models.teacher import pretrained_encoder

SETTINGS = TeacherSettings(("day",), crops=8)


@pytest.fixture(scope="module", autouse=True)
def weights():
    try:
        pretrained_encoder(SETTINGS.name)
    except UserError:
        pytest.skip("needs the teacher's weights")


def photo(sample, pixels):
    return replace(sample, picture=Rendered(partial(np.copy, pixels)), class_map=None)


def at_night(sample):
    return photo(sample, darken_pixels(sample.picture.pixels(), 2, sample.name))


def test_dark_scenes_get_their_true_labels_and_a_strange_photo_none(tmp_path):
    day = scenes("masks", 8, 3)
    *hidden, other = day.val
    photos = Dataset("photos", (), (*map(at_night, hidden), photo(other, noise(*other.size) // 4)))
    day = replace(day, classes=(Category(300, "unseen"), *day.classes[::-1]))
    write_pack(labelled(photos, [day], SETTINGS, tmp_path), tmp_path / "pack")
    found = read_pack(tmp_path / "pack")

    assert [each.name for each in found.train] == [each.name for each in hidden]
    assert other.name in found.notes[-1] and "Model-labelled" in found.notes[0]
    assert found.classes == day.classes
    for guess, truth in zip(found.train, hidden, strict=True):
        assert (guess.class_map.values() == truth.class_map.values()).mean() > 0.8


def test_photos_of_other_things_are_not_trained_on(tmp_path):
    day = scenes("masks")
    overhead = Dataset("photos", (), tuple(map(at_night, scenes("instances", 3, 0).train)))
    found = labelled(overhead, [day], SETTINGS, tmp_path)
    assert not found.train and "Left out 3 photos" in found.notes[-1]
    with pytest.raises(UserError, match="nothing to train on"):
        tiny_trainer("nightformer", found)
