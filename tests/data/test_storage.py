import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import scenes

from tapetum.core.classes import Category
from tapetum.data import pack
from tapetum.data.dataset import Dataset, Sample
from tapetum.data.holding_out import hold_out, sides_of
from tapetum.data.reading import read_dataset
from tapetum.data.writing import write_dataset

CLASSES = (Category(0, "sky"),)


@pytest.mark.parametrize("kind", ["instances", "masks"])
@pytest.mark.parametrize("write", [pack.write_pack, write_dataset])
def test_a_written_dataset_reads_back_the_same(tmp_path, monkeypatch, kind, write):
    monkeypatch.setattr(pack, "SHARD_BYTES", 100_000)
    dataset = scenes(kind)
    write(dataset, tmp_path / "out")
    back = read_dataset(tmp_path / "out", kind)
    assert (back.classes, len(back.val)) == (dataset.classes, 2)
    for before, after in zip(dataset.samples, back.samples, strict=True):
        assert np.array_equal(before.picture.pixels(), after.picture.pixels())
        assert before.instances == after.instances
        if kind == "masks":
            assert np.array_equal(before.class_map.values(), after.class_map.values())


@given(st.integers(2, 600))
def test_a_held_out_split_is_seeded_and_shares_nothing(count):
    samples = tuple(Sample(f"{n}.jpg", None, (1, 1)) for n in range(count))
    split = hold_out(Dataset("masks", CLASSES, samples), 0.2)
    assert split == hold_out(Dataset("masks", CLASSES, samples[::-1]), 0.2)
    assert len(split.samples) == count and set(split.samples) == set(samples)
    assert 1 <= len(split.val) <= max(1, 0.35 * count)


def test_the_tiles_of_a_scene_stay_on_one_side():
    names = [f"P{scene}_{y}_{x}.png" for scene in range(97) for y in (0, 600) for x in (0, 1200)]
    split = hold_out(
        Dataset("masks", CLASSES, tuple(Sample(name, None, (1, 1)) for name in names)), 0.2
    )
    train, val = ({s.name.split("_")[0] for s in side} for side in (split.train, split.val))
    assert not train & val and 15 <= len(val) <= 25


@given(st.lists(st.sets(st.tuples(st.integers(0, 30), st.integers(0, 3)), min_size=2), max_size=5))
def test_new_pictures_never_move_old_ones(deliveries):
    sides = {}
    for delivery in deliveries:
        names = {*sides, *(f"scene{scene}_{tile}" for scene, tile in delivery)}
        samples = tuple(Sample(name, None, (1, 1)) for name in names)
        split = hold_out(Dataset("masks", CLASSES, samples), 0.2, sides)
        now = sides_of(split)
        assert sides.items() <= now.items() and split.train and split.val
        sides = now


def test_pictures_that_trickle_in_keep_the_share():
    sides = {}
    for count in range(10, 101):
        samples = tuple(Sample(f"{n}.jpg", None, (1, 1)) for n in range(count))
        split = hold_out(Dataset("masks", CLASSES, samples), 0.2, sides)
        sides = {sample.name: sample in split.val for sample in samples}
    assert sum(sides.values()) == 20
