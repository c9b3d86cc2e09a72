import copy
from dataclasses import replace

import pytest
import torch
from torch import nn
from torch.nn import functional as F
from torch.nn.utils import parameters_to_vector

from tapetum.core.batch import Batch
from tapetum.models.cyclegan.discriminator import PatchGAN
from tapetum.models.cyclegan.generator import Generator
from tapetum.models.cyclegan.layers import InstanceNorm
from tapetum.models.cyclegan.model import CycleGAN
from tapetum.models.cyclegan.pool import Pool
from tapetum.models.cyclegan.settings import CycleGANSettings

PAINTING = CycleGANSettings(generator_width=4, blocks=1, discriminator_width=4, pool_size=2)
GAIN = replace(PAINTING, max_correction=1.25, identity_weight=0, discriminator_norm=False)
both_kinds = pytest.mark.parametrize("settings", [PAINTING, GAIN], ids=["painting", "gain"])


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


@pytest.fixture
def batch():
    bright, dark = torch.rand(2, 2, 3, 32, 32)
    return Batch(bright, torch.tensor([(32, 32)] * 2), night=0.2 * dark)


def count(network):
    return sum(weights.numel() for weights in network.parameters())


def test_has_as_many_parameters_as_the_reference():
    model = CycleGAN(CycleGANSettings())
    assert count(model.darken) == 11_378_179
    assert count(model.dark_discriminator) == 2_764_737
    assert count(model) == 28_285_832
    assert count(Generator(64, blocks=6)) == 7_837_699


@pytest.mark.parametrize(("side", "scores"), [(256, 30), (600, 73)])
def test_discriminator_scores_a_grid_of_patches(side, scores):
    assert PatchGAN(2)(torch.rand(1, 3, side, side)).shape == (1, 1, scores, scores)


def test_the_norm_is_instance_norm():
    features = (3 * torch.randn(2, 4, 6, 6) + 1).contiguous(memory_format=torch.channels_last)
    torch.testing.assert_close(InstanceNorm()(features), F.instance_norm(features))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_the_norm_holds_on_dark_flat_pictures(dtype):
    flat = (3 * torch.randn(2, 16, 1, 1) + 0.003 * torch.randn(2, 16, 64, 64)).to(dtype)
    normed = InstanceNorm()(flat.contiguous(memory_format=torch.channels_last))
    torch.testing.assert_close(normed.double(), F.instance_norm(flat.double()), atol=0.05, rtol=0)


@both_kinds
@pytest.mark.parametrize("size", [(301, 203), (8, 9), (1, 5)])
def test_darkening_keeps_any_size(settings, size):
    dark = CycleGAN(settings).predict(torch.rand(1, 3, *size))
    assert dark.shape == (1, 3, *size)
    assert 0 <= dark.min() <= dark.max() <= 1


def test_identity_generators_and_undecided_discriminators_give_known_losses(batch):
    model = CycleGAN(PAINTING)
    model.darken = model.brighten = nn.Identity()
    for discriminator in (model.dark_discriminator, model.bright_discriminator):
        nn.init.zeros_(discriminator[-1].weight)
        nn.init.constant_(discriminator[-1].bias, 0.5)
    losses = {name: loss.item() for name, loss in model(batch).items()}
    assert losses.pop("cycle") == losses.pop("identity") == 0
    assert list(losses.values()) == [0.25] * 4


def test_one_backward_pass_gives_each_player_the_gradient_of_its_own_objective(batch):
    model = CycleGAN(PAINTING)
    sum(model(batch).values()).backward()

    g, f = model.darken, model.brighten
    d_a, d_b = model.bright_discriminator, model.dark_discriminator
    a, b = 2 * batch.images - 1, 2 * batch.night - 1
    generators = ((d_b(g(a)) - 1) ** 2 + (d_a(f(b)) - 1) ** 2).mean()
    generators += 10 * ((f(g(a)) - a).abs() + (g(f(b)) - b).abs()).mean()
    generators += 5 * ((g(b) - b).abs() + (f(a) - a).abs()).mean()
    dark = 0.5 * ((d_b(b) - 1) ** 2 + d_b(g(a)) ** 2).mean()
    bright = 0.5 * ((d_a(a) - 1) ** 2 + d_a(f(b)) ** 2).mean()

    for network, loss in [(g, generators), (f, generators), (d_b, dark), (d_a, bright)]:
        weights = list(network.parameters())
        found = parameters_to_vector(w.grad for w in weights)
        gradients = torch.autograd.grad(loss, weights, retain_graph=True)
        expected = parameters_to_vector(gradients)
        assert (found - expected).norm() < 1e-3 * expected.norm()


@both_kinds
@pytest.mark.parametrize("player", ["generators", "discriminators"])
def test_a_player_never_trains_the_other_under_autocast(settings, batch, player):
    model = CycleGAN(settings).to(memory_format=torch.channels_last)
    with torch.autocast("cpu", torch.bfloat16):
        losses = model(batch)
    assert all(loss.dtype == torch.float32 and loss.isfinite() for loss in losses.values())

    def is_own(name):
        return ("discriminator" in name) == (player == "discriminators")

    sum(loss for name, loss in losses.items() if is_own(name)).backward()
    for name, weights in model.named_parameters():
        assert (weights.grad is not None) == is_own(name), name


def test_pool_passes_fakes_through_until_full_then_swaps_half():
    fakes = torch.arange(1050.0).view(-1, 1, 1, 1)
    pool = Pool(50)
    shown = pool.exchange(fakes)
    assert torch.equal(shown[:50], fakes[:50])
    assert (shown <= fakes).all()
    assert (shown < fakes).sum().item() == pytest.approx(500, abs=60)
    assert len(pool.fakes) == 50
    assert len(torch.cat([shown[50:], torch.stack(pool.fakes)]).unique()) == 1050  # none is lost
    assert torch.equal(Pool(0).exchange(fakes), fakes)


@both_kinds
def test_weights_and_memory_resume_exactly(settings, batch):
    model, resumed = CycleGAN(settings), CycleGAN(settings)
    model(replace(batch, images=batch.images / 2, night=batch.night / 3))
    resumed.load_state_dict(model.state_dict())
    for name, fakes in resumed.memory().items():
        fakes[:] = copy.deepcopy(model.memory()[name])
    for step in range(3):
        torch.manual_seed(step)
        expected = model(batch)
        torch.manual_seed(step)
        assert resumed(batch) == expected


def test_gain_generator_starts_at_the_exposure_of_the_night_pictures(batch):
    model = CycleGAN(GAIN)
    model(replace(batch, night=0.2 * batch.images))
    model.eval()(replace(batch, night=batch.images))  # validation is not metered
    scene = torch.rand(1, 3, 21, 30)
    torch.testing.assert_close(model.predict(scene), 0.2 * scene, rtol=0, atol=3e-3)


def test_no_weights_take_a_gain_past_its_bound():
    model = CycleGAN(GAIN)
    nn.init.normal_(model.darken.network[-1].weight, std=10)
    scene = 0.2 + 0.5 * torch.rand(1, 3, 32, 32)
    gains = model.predict(scene) / scene
    assert [gains.min().item(), gains.max().item()] == pytest.approx([1 / 1.25, 1.25], rel=1e-4)


def test_a_correction_must_be_a_factor_above_one():
    with pytest.raises(ValueError, match="max_correction"):
        CycleGANSettings(max_correction=0.5)
