import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from pycocotools import mask as coco
from support import bitmap

from tapetum.data.mask import Mask

patches = arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=9))
margins = st.sampled_from([0, 0, 1, 700])


@given(patches, margins, margins, margins, margins)
def test_masks_encode_as_pycocotools_does_and_come_back(patch, left, top, right, bottom):
    whole = np.pad(patch, ((top, bottom), (left, right)))
    mask = Mask.from_patch(patch, left, top, whole.shape)
    assert mask.counts == coco.encode(np.asfortranarray(whole, np.uint8))["counts"].decode()
    assert np.array_equal(bitmap(mask), whole)
    assert Mask.from_rle(mask.rle) == mask


def test_both_kinds_of_runs():
    mask = Mask.from_rle({"size": [3, 4], "counts": [3, 2, 1, 2, 4]})
    assert (mask.counts, mask.bounds, mask.area) == ("32103", (1, 0, 3, 2), 4)


def test_empty_runs_in_the_middle_change_nothing():
    mask = Mask.from_rle({"size": [3, 4], "counts": [0, 0, 3, 1, 0, 1, 1, 2, 3, 0, 1]})
    assert np.array_equal(bitmap(mask), [[0, 1, 1, 0], [0, 1, 1, 0], [0, 0, 0, 0]])


def test_runs_must_fill_the_picture():
    with pytest.raises(ValueError, match="do not fill"):
        Mask.from_rle({"size": [3, 4], "counts": [3, 200]})
