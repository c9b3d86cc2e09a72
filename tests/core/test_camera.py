import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tapetum.core.camera import Camera, darken, darken_randomly, light_pools


def generator(seed=0):
    return torch.Generator().manual_seed(seed)


def flat(level, side=200):
    return torch.full((3, side, side), level / 255)


def light(stops):
    return torch.full((3, 1, 1), 2.0**-stops)


def test_benchmark_camera():
    expected = [[0.6460, 0.2714, 0.0826], [0.0826, 0.7558, 0.1617], [0.0145, 0.2250, 0.7604]]
    torch.testing.assert_close(Camera().matrix, torch.tensor(expected), atol=1e-4, rtol=0)
    assert Camera().read == pytest.approx(2.867e-8, rel=1e-3)


@given(st.integers(0, 10**6))
def test_every_camera_keeps_white_white(seed):
    torch.testing.assert_close(Camera.random(generator(seed)).matrix.sum(1), torch.ones(3))


def test_full_light_returns_every_8_bit_colour():
    camera, levels = Camera(), torch.arange(256) / 255
    for red in levels.split(16):
        colours = torch.stack(torch.meshgrid(red, levels, levels, indexing="ij")).flatten(2)
        raw = camera.add_noise(camera.to_sensor(colours, light(0)), light(0)[1], generator())
        assert torch.equal(camera.develop(raw), colours)


@pytest.mark.parametrize(
    ("stops", "grey", "white", "deviation"),
    [
        (1, 77, 209, 2.8),
        (2, 45, 140, 3.0),
        (3, 25, 86, 2.7),
        (4, 14, 50, 2.2),
        (5, 8, 28, 1.8),
        (6, 4, 16, 1.4),
        (8, 1, 5, 0.9),
    ],
)
def test_levels_and_noise_at_each_darkness(stops, grey, white, deviation):
    camera = Camera()
    for level, expected in ((128, grey), (255, white)):
        developed = camera.develop(camera.to_sensor(flat(level, 1), light(stops)))
        assert (developed * 255).round().unique().tolist() == [expected]
    assert (darken(flat(128), stops, "a")[1] * 255).std() == pytest.approx(deviation, abs=0.1)


def test_noise_has_the_stated_variance():
    camera, share = Camera(), 0.25
    noisy = camera.add_noise(torch.full((3, 200, 200), 0.02), torch.tensor(share), generator())
    expected = camera.shot * 0.02 * (1 - share) + camera.read * (1 - share**2)
    assert noisy.var().item() == pytest.approx(expected, rel=0.05)


def test_more_stops_are_darker():
    image = torch.rand(3, 32, 32)
    means = [darken(image, stops, "a").mean().item() for stops in (0, 0.5, 2, 4, 6, 8)]
    assert means == sorted(set(means), reverse=True)
    assert darken(image, 0, "a") is image


@given(st.integers(0, 10**6), st.floats(0, 8))
def test_black_and_white_stay_in_range(seed, stops):
    dark = darken_randomly(torch.cat([flat(0, 8), flat(255, 8)], 1), stops, generator(seed))
    assert ((dark >= 0) & (dark <= 1)).all()


def test_benchmark_noise_depends_on_name_and_stops_alone():
    first = darken(flat(128), 4, "a")
    torch.manual_seed(5)
    other = darken(flat(128), 4, "b")
    assert torch.equal(darken(flat(128), 4.0, "a"), first)
    assert not torch.equal(other, first)


@given(st.integers(0, 10**6), st.floats(1, 7))
def test_lamps_only_add_light(seed, stops):
    pools = light_pools(stops, flat(0, 40), generator(seed))
    assert 2**-stops * 0.9999 <= pools.min() < pools.max() <= 1
