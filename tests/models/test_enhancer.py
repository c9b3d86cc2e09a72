import math

import pytest
import torch
from support import scenes, tiny_trainer
from torch.nn import functional as F

from tapetum.core.batch import Batch
from tapetum.models.enhancer.equalisation import equalised_maximum
from tapetum.models.enhancer.model import Enhancer
from tapetum.models.enhancer.settings import EnhancerSettings


@pytest.fixture
def enhancer():
    torch.manual_seed(0)
    return Enhancer(EnhancerSettings(width=8))


def whole(images, **known):
    return Batch(images, torch.tensor([tuple(images.shape[2:])] * len(images)), **known)


def terms(enhancer, batch, reflectance, illumination):
    losses = enhancer.losses(batch, reflectance, illumination)
    return {name: loss.item() for name, loss in losses.items()}


@pytest.mark.parametrize(("width", "count"), [(64, 485_604), (32, 127_604), (16, 35_004)])
def test_has_as_many_parameters_as_the_reference(width, count):
    assert sum(p.numel() for p in Enhancer(EnhancerSettings(width=width)).parameters()) == count


@pytest.mark.parametrize("size", [(16, 24), (15, 22), (9, 7), (1, 1)])
@pytest.mark.parametrize("mixed", [False, True])
def test_decomposes_any_size_into_float32_shares(enhancer, size, mixed):
    images = torch.rand(2, 3, *size)
    with torch.autocast("cpu", torch.bfloat16, enabled=mixed):
        reflectance, illumination = enhancer.decompose(images)
        losses = enhancer(whole(images))
        assert torch.equal(enhancer.predict(images), reflectance)
    assert reflectance.shape == (2, 3, *size)
    assert illumination.shape == (2, 1, *size)
    for values in (reflectance, illumination, *losses.values()):
        assert values.dtype == torch.float32
        assert 0 <= values.min() <= values.max() <= 1


def test_target_is_the_share_of_pixels_no_brighter_in_the_largest_channel():
    levels = torch.tensor([[0, 0, 10, 3], [0, 0, 2, 20], [0, 0, 5, 1]]).view(1, 3, 1, 4)
    assert equalised_maximum(whole(levels / 255)).flatten().tolist() == [0.5, 0.5, 0.75, 1]


def test_target_ignores_an_increasing_change_of_levels():
    levels = torch.randint(16, (2, 3, 8, 8))
    before, after = (equalised_maximum(whole(x / 255)) for x in (levels, levels**2 + 7))
    assert torch.equal(before, after)


def test_a_crop_is_ranked_within_its_whole_picture():
    levels = torch.randint(40, (2, 3, 20, 20))
    histograms = torch.stack([x.amax(0).flatten().bincount(minlength=256) for x in levels])
    crop = whole(levels[:, :, 3:9, 5:9] / 255, histograms=histograms)
    expected = equalised_maximum(whole(levels / 255))[:, :, 3:9, 5:9]
    assert torch.equal(equalised_maximum(crop), expected)


def test_an_exact_flat_decomposition_pays_for_equalisation_alone(enhancer):
    ones = torch.ones(1, 3, 4, 6)
    assert terms(enhancer, whole(0.1 * ones), 0.5 * ones, 0.2 * ones[:, :1]) == pytest.approx(
        {"reconstruction": 0, "equalisation": 0.05, "illumination": 0, "reflectance": 0}
    )


@pytest.mark.parametrize("slope", [0, 0.1])
@pytest.mark.parametrize("shape", [(1, 6), (6, 1)])
def test_illumination_may_change_where_reflectance_does(enhancer, slope, shape):
    ramp = torch.arange(6.0).view(shape).expand(1, 3, 6, 6)
    found = terms(enhancer, whole(0 * ramp), 0.2 + slope * ramp, 0.01 * ramp[:, :1])
    assert found["illumination"] == pytest.approx(0.1 * 0.01 * math.exp(-10 * slope), rel=1e-3)
    assert found["reflectance"] == pytest.approx(0.01 * slope, rel=1e-3)


def test_padding_does_not_change_the_losses(enhancer):
    padded = torch.rand(1, 7, 12, 12)  # a picture, its reflectance and its illumination
    images, *parts = padded.split([3, 3, 1], 1)
    real_images, *real_parts = padded[:, :, :7, :9].split([3, 3, 1], 1)
    expected = terms(enhancer, whole(real_images), *real_parts)
    assert terms(enhancer, Batch(images, torch.tensor([(7, 9)])), *parts) == pytest.approx(
        expected, rel=1e-5
    )


def test_learns_to_brighten_from_dark_pictures_alone(enhancer):
    scenes = F.interpolate(torch.rand(4, 1, 4, 4), size=16, mode="bilinear").expand(-1, 3, -1, -1)
    dark = whole(0.15 * scenes)
    optimiser = torch.optim.Adam(enhancer.parameters(), 3e-3)
    for _ in range(150):
        optimiser.zero_grad()
        sum(enhancer(dark).values()).backward()
        optimiser.step()
    # Flat grey, which an untrained network gives, is off by about 0.2.
    assert F.l1_loss(enhancer.predict(dark.images), scenes) < 0.13


def test_with_an_exposure_it_learns_to_remove_noise():
    network = {"exposure": 0.5, "reflectance_weight": 0.15}
    trainer = tiny_trainer("enhancer", scenes("photos"), network=network, training={"steps": 120})
    for step in range(120):
        trainer.step(step, trainer.feeder.load(step))
    noisy, clean = trainer.model.expose(0.05 + 0.004 * torch.randn(1, 3, 40, 40), None)
    assert clean.std() < 0.7 * noisy.std() and abs(clean.mean() - noisy.mean()) < 0.02
