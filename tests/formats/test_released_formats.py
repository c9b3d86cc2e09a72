"""Files as each released version wrote them. They are never regenerated."""

from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from tapetum.data.pack import read_pack
from tapetum.models.file import load_model

VERSION_1 = Path(__file__).with_name("1")


@pytest.mark.parametrize("kind", ["cyclegan", "enhancer", "htc", "nightformer"])
@torch.no_grad()
def test_a_stored_model_predicts_as_it_did(kind):
    expected = load_file(VERSION_1 / "expected.safetensors")
    (found,) = load_model(VERSION_1 / f"{kind}.safetensors").predict(expected["input"])
    if kind == "htc":
        digest = torch.cat([found.boxes[0], found.scores[:1], found.masks[0, ::7, ::7].flatten()])
    else:
        digest = found[:, ::8, ::8]
    torch.testing.assert_close(digest, expected[kind], atol=1e-3, rtol=0)


@pytest.mark.parametrize(("version", "area"), [("1", None), ("2", 6.5)])
def test_a_stored_dataset_opens_whole(version, area):
    dataset = read_pack(VERSION_1.with_name(version) / "pack")
    assert (dataset.classes, dataset.darkened, len(dataset.train)) == (((7, "car"),), True, 1)
    (sample,), pixels = dataset.val, np.arange(6 * 8 * 3).reshape(6, 8, 3)
    assert np.array_equal(sample.picture.pixels(), pixels)
    assert np.array_equal(sample.reference.pixels(), 255 - pixels)
    assert np.array_equal(sample.class_map.values(), pixels[..., 0])
    (instance,) = sample.instances
    assert (instance.box, instance.mask.area, instance.area) == ((1, 2, 4, 4), 6, area)
