import pytest
import torch
from support import terrain

from tapetum.core.tensors import histogram, to_tensor
from tapetum.models.metering import DIM, LEVEL, exposed, metered

DAY = to_tensor(terrain(64, 64))[None]


@pytest.mark.parametrize("gain", [0.3, 0.05])
def test_dark_pictures_are_lifted_to_one_level_whatever_their_padding(gain):
    padded = torch.nn.functional.pad(gain * DAY, (0, 64))
    assert metered(gain * DAY).mean() == pytest.approx(LEVEL, abs=0.005)
    assert torch.allclose(metered(padded)[..., :64], metered(gain * DAY), atol=1e-5)


def test_daylight_and_black_are_left_alone():
    pictures = torch.cat([DAY, 0 * DAY])
    assert torch.equal(metered(pictures), pictures)


def test_a_crop_is_exposed_as_its_whole_picture_is():
    pixels = (terrain(64, 64) * (DIM / DAY.amax(1).mean().item())).round().astype("uint8")
    dark = to_tensor(pixels)[None]
    whole = exposed(dark, None, 0.5)
    assert whole.amax(1).mean() == pytest.approx(0.5, abs=0.005)
    crop = exposed(dark[..., :8, :8], histogram(pixels)[None], 0.5)
    assert torch.allclose(crop, whole[..., :8, :8], atol=1e-4)
