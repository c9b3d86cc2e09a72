"""Tiled prediction, with models whose right answer is known."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from support import bitmap, terrain, tiny_trainer

from tapetum.core.detections import Detections
from tapetum.core.viewing import ViewSettings
from tapetum.data.dataset import Instance
from tapetum.data.mask import Mask
from tapetum.data.scenes import Scene, slices
from tapetum.inference.merging import merge
from tapetum.inference.predictor import Predictor
from tapetum.inference.tiling import Grid, blend


def merged(numbers, tile=96):
    """Each tile finds exactly the connected parts of each numbered object that it sees."""
    grid, found = Grid(Scene(numbers), 1, tile), []
    for window in grid.windows():
        found.append([])
        for number in set(np.unique(numbers[slices(window)])) - {0}:
            parts, count = ndimage.label(numbers[slices(window)] == number)
            for part in range(1, count + 1):
                mask = Mask.from_patch(parts == part, *window[:2], numbers.shape)
                found[-1].append(Instance(0, mask, mask.bounds, score=0.9))
    assert len(grid) > 1
    return sorted(bitmap(each.mask).tobytes() for each in merge(grid, found))


def each_object(numbers):
    return sorted((numbers == n).tobytes() for n in set(np.unique(numbers)) - {0})


@given(st.integers(0, 10**6), st.integers(150, 330), st.integers(150, 330), st.integers(3, 12))
def test_touching_objects_of_any_size_come_out_once_and_whole(seed, height, width, cuts):
    rng = np.random.default_rng(seed)
    rows, columns = (
        np.searchsorted(np.sort(rng.integers(0, n, cuts)), np.arange(n)) for n in (height, width)
    )
    numbers = 1 + rows[:, None] * 20 + columns
    assert merged(numbers) == each_object(numbers)


def test_a_ring_and_a_comb_cross_many_seams():
    y, x = np.mgrid[:400, :400]
    numbers = 1 * (abs(np.hypot(y - 200, x - 200) - 180) < 8)
    numbers[100:110, 100:300] = numbers[100:300, 100:110] = numbers[100:300, 130:140] = 2
    assert merged(numbers) == each_object(numbers)


@given(st.integers(1, 500), st.integers(1, 500), st.sampled_from([64, 100]))
def test_blending_covers_every_pixel_with_weights_that_sum_to_one(height, width, tile):
    pixels = np.random.default_rng(0).random((height, width, 1), np.float32)
    grid = Grid(Scene(pixels), 1, tile)
    tiles = (torch.tensor(view).permute(2, 0, 1) for view in grid.views())
    strips = blend(grid, tiles, lambda part, _: part.permute(1, 2, 0).numpy(), 0)
    assert np.allclose(np.concatenate([rows for _, rows in strips]), pixels, atol=1e-3)


def test_tiles_that_disagree_fade_into_each_other():
    grid = Grid(Scene(np.zeros((700, 900, 3), np.uint8)), 1, 256)
    tiles = (torch.full((1, *view.shape[:2]), n % 2 * 1.0) for n, view in enumerate(grid.views()))
    whole = np.concatenate([rows for _, rows in blend(grid, tiles, lambda x, _: x[0].numpy(), 0)])
    assert np.ptp(whole) == 1 and max(abs(np.diff(whole, axis=n)).max() for n in (0, 1)) < 0.03


def test_a_tiled_enhancer_gives_the_whole_pictures_pixels():
    predictor, pixels = Predictor(tiny_trainer("enhancer").model), terrain(450, 612)
    whole = predictor.predict(pixels).pixels.astype(int)
    predictor.view = ViewSettings(tile=256)
    assert len(predictor.grid(Scene(pixels))) > 4
    assert abs(predictor.predict(pixels).pixels - whole).max() <= 3


class Finder(torch.nn.Module):
    """Stands in for HTC: each bright square is an object."""

    def __init__(self, settings):
        super().__init__()
        self.settings = settings

    def predict(self, images, most, least):
        found = []
        for image in images:
            places = ndimage.find_objects(ndimage.label(image[0] > 0.5)[0])[:most]
            boxes = torch.tensor([(x.start, y.start, x.stop, y.stop) for y, x in places]).view(
                -1, 4
            )
            ones = torch.ones(len(boxes))
            found.append(
                Detections(boxes.float(), ones, ones.long(), torch.ones(len(boxes), 28, 28))
            )
        return found


@pytest.mark.parametrize("scale", [1, 0.5])
def test_a_crowded_scene_loses_no_object_to_the_cap(scale):
    predictor = Predictor(tiny_trainer("htc", network={"tile": 256, "detections": 10}).model)
    predictor.model = Finder(predictor.model.settings)
    pixels = np.zeros((25, 40, 30, 40, 3), np.uint8)
    pixels[:, 4:36, :, 4:36] = 255
    found = predictor.predict(pixels.reshape(1000, 1200, 3), scale=scale).instances
    expected = [
        (x + 4, y + 4, x + 36, y + 36) for x in range(0, 1200, 40) for y in range(0, 1000, 40)
    ]
    assert sorted(each.mask.bounds for each in found) == expected


@pytest.mark.parametrize(
    ("span", "finds", "expected"),
    [
        ((86, 92), [(0, 0.95), None], (0, 0.95)),  # the tile in whose half it lies missed it
        ((86, 92), [(0, 0.95), (0, 0.45)], (0, 0.95)),
        ((30, 110), [(0, 0.9), (1, 0.9)], (0, 0.9)),  # longer than the overlap
    ],
)
def test_tiles_that_disagree_about_an_object_give_it_once(span, finds, expected):
    grid, found = Grid(Scene(np.zeros((96, 320, 3), np.uint8)), 1, 96), []
    for (left, _, right, _), find in zip(grid.windows(), [*finds, None, None], strict=True):
        start, end = max(left, span[0]), min(right, span[1])
        mask = find and Mask.from_patch(np.ones((9, end - start), bool), start, 9, (96, 320))
        found.append([Instance(find[0], mask, mask.bounds, score=find[1])] if find else [])
    (each,) = merge(grid, found)
    assert (each.label, each.score) == pytest.approx(expected) and each.mask.bounds[::2] == span
