"""A split that we make shares no ground, and one that is given shares no picture."""

from datetime import datetime, timedelta
from itertools import product

import numpy as np
import pytest
from PIL import Image
from support import noise, save, terrain

from tapetum.data.holding_out import hold_out, sides_of
from tapetum.data.reading import read_dataset

METRE = 1 / 111_195  # of a degree


def write(folder, name, pixels, **options):
    save(folder / "images" / f"{name}.jpg", pixels, **options)
    save(folder / "masks" / f"{name}.png", np.resize(np.uint8([0, 1]), pixels.shape[:2]))


def split(folder):
    dataset = hold_out(read_dataset(folder), 0.2)
    assert len(dataset.train) > len(dataset.val) > 0
    return dataset


def numbers(samples):
    return np.array([int(sample.name[-7:-4]) for sample in samples])


def shuffled(count):
    """Names that say nothing of which pictures are neighbours."""
    return np.random.default_rng(0).permutation(count)


def test_a_survey_is_split_by_position_with_a_gap(tmp_path):
    places = np.zeros((120, 2))
    for number, place in zip(
        shuffled(120), product(range(0, 600, 20), range(0, 80, 20)), strict=True
    ):
        exif, places[number] = Image.Exif(), place
        east, north = ((0.0, 1.0, 3600 * METRE * metres) for metres in place)
        exif.get_ifd(0x8825).update({1: "N", 2: north, 3: "E", 4: east})
        exif.get_ifd(0x8769)[0xA405] = 24
        xmp = b'<x drone-dji:RelativeAltitude="+40.0"/>'  # so 60 m of ground are in view
        write(tmp_path, f"DJI_{number:03}", noise(seed=number), exif=exif, xmp=xmp)
    dataset = split(tmp_path)
    train, val = places[numbers(dataset.train)], places[numbers(dataset.val)]
    assert np.linalg.norm(train[:, None] - val, axis=2).min() > 59
    assert 0 < len(dataset.spare) <= 12 and f"Left out {len(dataset.spare)}" in dataset.notes[-1]
    assert hold_out(read_dataset(tmp_path), 0.2, sides_of(dataset)) == dataset


def test_bursts_stay_together_by_their_time(tmp_path):
    bursts = np.zeros(60, int)
    for frame, number in enumerate(shuffled(60)):
        exif, bursts[number] = Image.Exif(), frame // 6
        taken = datetime(2026, 5, 1) + timedelta(hours=frame // 6, seconds=2 * frame)
        exif.get_ifd(0x8769)[0x9003] = f"{taken:%Y:%m:%d %H:%M:%S}"
        write(tmp_path, f"IMG_{number:03}", noise(seed=number), exif=exif)
    dataset = split(tmp_path)
    assert not set(bursts[numbers(dataset.train)]) & set(bursts[numbers(dataset.val)])


def test_overlapping_views_stay_together_by_their_likeness(tmp_path):
    sites = np.zeros(50, int)
    for frame, number in enumerate(shuffled(50)):
        sites[number], shift = frame // 5, 40 * (frame % 5)
        write(tmp_path, f"{number:03}", terrain(160, 400, frame // 5)[:, shift : shift + 200])
    dataset = split(tmp_path)
    assert not set(sites[numbers(dataset.train)]) & set(sites[numbers(dataset.val)])
    assert len(dataset.val) == 10


def test_one_long_drive_is_cut_once_with_a_gap(tmp_path):
    road = terrain(120, 2000)
    for number in range(60):
        write(tmp_path, f"frame_{number:03}", road[:, 30 * number : 30 * number + 160])
    dataset = split(tmp_path)
    assert abs(numbers(dataset.train)[:, None] - numbers(dataset.val)).min() >= 3


@pytest.mark.parametrize("pattern", ["flight {0}/IMG_{1:03}", "site{0}_{1:03}"])
@pytest.mark.parametrize("groups", [2, 3, 8])
def test_folders_and_scenes_stay_on_one_side(tmp_path, pattern, groups):
    for number in range(6 * groups):
        write(tmp_path, pattern.format(number % groups, number), noise(seed=number))
    dataset = hold_out(read_dataset(tmp_path), 0.2)
    assert not set(numbers(dataset.train) % groups) & set(numbers(dataset.val) % groups)


def test_a_copy_of_a_scored_picture_is_not_trained_on(tmp_path):
    for seed in range(4):
        write(tmp_path, f"train/{seed}", terrain(200, 300, seed))
    copy = Image.fromarray(terrain(200, 300, 2)).resize((450, 300))
    write(tmp_path, "val/renamed", np.asarray(copy), quality=60)
    dataset = read_dataset(tmp_path)
    assert len(dataset.train) == 3 and "2.jpg (as images/val/renamed.jpg)" in dataset.notes[-1]


def test_a_survey_with_no_positions_and_turned_lines_keeps_its_close_overlaps_apart(tmp_path):
    ground, corners = terrain(800, 1100), []
    for line, step in product(range(10), range(15)):
        top, left = 60 * line, 60 * (14 - step if line % 2 else step)
        corners.append((top, left))
        photo = np.rot90(ground[top : top + 200, left : left + 200], 2 * line)
        write(tmp_path, f"DJI_{len(corners) - 1:03}", photo)
    dataset, corners = split(tmp_path), np.array(corners)
    apart = abs(corners[numbers(dataset.train), None] - corners[numbers(dataset.val)])
    assert (1 - apart / 200).clip(0).prod(2).max() <= 0.15 and "may cross" in dataset.notes[-1]


@pytest.mark.parametrize("pattern", ["{0}_{1}_{1:03}", "{0}_jpg.rf.f{1:03}"])
def test_scenes_with_no_number_and_roboflows_copies_stay_on_one_side(tmp_path, pattern):
    for number in range(30):
        write(tmp_path, pattern.format("abcde"[number % 5], number), noise(seed=number))
    dataset = split(tmp_path)
    assert not set(numbers(dataset.train) % 5) & set(numbers(dataset.val) % 5)
