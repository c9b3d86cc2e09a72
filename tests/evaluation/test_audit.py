from dataclasses import replace

import numpy as np
import pytest
from support import scenes

from tapetum.data.darkening import darken_pixels
from tapetum.data.pictures import Rendered
from tapetum.evaluation.audit import audit, equal_stops
from tapetum.inference.sheets import darkening_sheet

CLEAR = scenes("instances", 2, 0)


def darkened(spoil=lambda pixels, sample: pixels):
    def change(sample):
        return replace(sample, picture=Rendered(spoil(sample.picture.pixels() // 4, sample).copy))

    return CLEAR.map(change)


def test_dimming_alone_passes():
    found = audit(CLEAR, darkened())
    assert (found.faded, found.invented, found.warnings) == ([], [], [])
    assert found.scores["objects"] == sum(len(sample.instances) for sample in CLEAR.samples)


def test_an_object_that_was_painted_over_is_flagged():
    def paint(pixels, sample):
        x1, y1, x2, y2 = sample.instances[0].mask.bounds
        pixels[max(y1 - 2, 0) : y2 + 2, max(x1 - 2, 0) : x2 + 2] = 30
        return pixels

    found = audit(CLEAR, darkened(paint))
    assert {each.box for each in found.faded} == {s.instances[0].mask.bounds for s in CLEAR.train}
    assert found.scores["faded_by_camera"] == 0 and "fades" in found.warnings[0]
    assert (
        darkening_sheet(CLEAR, darkened(paint), found).height
        > darkening_sheet(CLEAR, darkened(), audit(CLEAR, darkened())).height
    )


def test_an_invented_lamp_is_found():
    def lamp(pixels, _):
        pixels[70:80, 105:115] = 255
        return pixels

    assert [each.box for each in audit(CLEAR, darkened(lamp)).invented[:2]] == [
        (96, 64, 128, 96)
    ] * 2


def test_a_shift_is_measured():
    found = audit(CLEAR, darkened(lambda pixels, _: np.roll(pixels, 2, 1)))
    assert found.scores["largest_shift"] == pytest.approx(2, abs=0.1)
    assert "moves" in found.warnings[-1]


def test_the_camera_is_matched_in_brightness():
    pixels = CLEAR.train[0].picture.pixels()
    assert equal_stops(pixels, darken_pixels(pixels, 3, "a").mean()) == pytest.approx(3, abs=0.1)
