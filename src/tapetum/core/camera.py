"""A physical model of a camera in poor light, after Brooks et al. (2019) and Cui et al. (2021).

A picture is taken back to what the sensor saw, dimmed, given the noise that it lacks, and
developed again. No pixel moves, so its labels hold.
"""

import math
import zlib
from dataclasses import dataclass, field

import torch
from torch import Generator, Tensor

SRGB_TO_XYZ = torch.tensor(
    [
        [0.4124564, 0.3575761, 0.1804375],
        [0.2126729, 0.7151522, 0.0721750],
        [0.0193339, 0.1191920, 0.9503041],
    ]
)
XYZ_TO_CAMERAS = torch.tensor(
    [
        [[1.0234, -0.2969, -0.2266], [-0.5625, 1.6328, -0.0469], [-0.0703, 0.2188, 0.6406]],
        [[0.4913, -0.0541, -0.0202], [-0.6130, 1.3513, 0.2906], [-0.1564, 0.2151, 0.7183]],
        [[0.8380, -0.2630, -0.0639], [-0.2887, 1.0725, 0.2496], [-0.0627, 0.1427, 0.5438]],
        [[0.6596, -0.2079, -0.0562], [-0.4782, 1.3016, 0.1933], [-0.0970, 0.1581, 0.5181]],
    ]
)
LAMP_TINTS = torch.tensor([[1, 0.6, 0.2], [1, 0.85, 0.6], [0.85, 0.95, 1]])  # sodium, warm, cool


def colour_matrix(mix: Tensor) -> Tensor:
    """The (3, 3) matrix from linear sRGB to a (4,) mix of the cameras. Its rows sum to 1."""
    matrix = (mix.view(4, 1, 1) * XYZ_TO_CAMERAS).sum(0) @ SRGB_TO_XYZ
    return matrix / matrix.sum(1, keepdim=True)


def read_variance(shot: float, jitter: float = 0) -> float:
    """The read noise that real sensors pair with this shot noise."""
    return math.exp(2.18 * math.log(shot) + 1.2 + jitter)


@dataclass(frozen=True)
class Camera:
    """The defaults are the benchmark camera, with which all darkness levels are scored."""

    gamma: float = 2.2
    matrix: Tensor = field(default_factory=lambda: colour_matrix(torch.ones(4)))
    gains: tuple[float, float, float] = (2.15, 1, 1.7)  # white balance
    gain_errors: tuple[float, float, float] = (1, 1, 1)
    shot: float = 2e-4
    read: float = read_variance(2e-4)
    bits: int = 14

    @classmethod
    def random(cls, generator: Generator) -> "Camera":
        shot = math.exp(_uniform(math.log(5e-5), math.log(3e-3), generator))
        red_error, blue_error = (2 ** _uniform(-0.3, 0.3, generator) for _ in range(2))
        return cls(
            gamma=_uniform(2, 3.5, generator),
            matrix=colour_matrix(torch.rand(4, generator=generator)),
            gains=(_uniform(1.9, 2.4, generator), 1, _uniform(1.5, 1.9, generator)),
            gain_errors=(red_error, 1, blue_error),
            shot=shot,
            read=read_variance(shot, 0.26 * torch.randn((), generator=generator).item()),
            bits=10 + 2 * int(_uniform(0, 3, generator)),
        )

    def photograph(self, image: Tensor, light: Tensor, generator: Generator) -> Tensor:
        """Retake a (3, H, W) picture in [0, 1] with a (3, 1, 1) or (3, H, W) share of its light."""
        light = _beside(image, light)
        raw = self.add_noise(self.to_sensor(image, light), light[1], generator)
        levels = 2**self.bits - 1
        return self.develop(raw.mul_(levels).round_().div_(levels))

    def to_sensor(self, image: Tensor, light: Tensor) -> Tensor:
        """Undo the tone curve and gamma, dim, and undo colour correction and white balance."""
        flat = 0.5 - torch.sin(torch.asin(1 - 2 * image) / 3)
        linear = _power(flat, self.gamma) * light
        return _mix(self.matrix / torch.tensor(self.gains)[:, None], linear)

    def add_noise(self, raw: Tensor, light: Tensor, generator: Generator) -> Tensor:
        """Add only the noise that the bright photo lacks: none in full light."""
        variance = raw.clamp(min=0) * (self.shot * (1 - light)) + self.read * (1 - light**2)
        noise = torch.randn(raw.shape, generator=generator, device=generator.device)
        return raw.addcmul(variance.sqrt_(), _beside(raw, noise))

    def develop(self, raw: Tensor) -> Tensor:
        """Redo white balance, colour, gamma and the tone curve, and round to 8 bits."""
        balance = torch.tensor(self.gains) * torch.tensor(self.gain_errors)
        linear = _mix(self.matrix.inverse() * balance, raw)
        flat = _power(linear, 1 / self.gamma)
        return (flat.square() * (3 - 2 * flat)).mul_(255).round_().div_(255)


def light_pools(stops: float, image: Tensor, generator: Generator) -> Tensor:
    """The (3, H, W) share of a picture's light that is left where one to six lamps shine."""
    downs, acrosses = [], []
    for _ in range(int(_uniform(1, 7, generator))):
        spread = _uniform(0.03, 0.2, generator) * min(image.shape[1:])
        down, across = (
            torch.exp(-((torch.arange(side) - _uniform(0, side, generator)) / spread).square() / 2)
            for side in image.shape[1:]
        )
        tint = LAMP_TINTS[int(_uniform(0, 3, generator))] * (2 ** _uniform(1, 4, generator) - 1)
        downs.append(tint[:, None] * down)
        acrosses.append(across)
    lift = _beside(image, torch.stack(downs, 2)) @ _beside(image, torch.stack(acrosses))
    return lift.add_(1).mul_(2**-stops).clamp_(max=1)


def darken_randomly(image: Tensor, stops: float, generator: Generator) -> Tensor:
    """Darken a (3, H, W) picture for training: a random camera, and lamps half of the time."""
    if _uniform(0, 1, generator) < 0.5:
        light = light_pools(stops, image, generator)
    else:
        light = torch.full((3, 1, 1), 2.0**-stops)
    noise = Generator(image.device).manual_seed(int(_uniform(0, 2**31, generator)))
    return Camera.random(generator).photograph(image, light, noise)


def darken(image: Tensor, stops: float, name: str) -> Tensor:
    """Darken a (3, H, W) picture for scoring. The noise depends on `name` and `stops` alone."""
    if stops == 0:
        return image
    generator = Generator().manual_seed(zlib.crc32(f"{name} {stops:g}".encode()))
    return Camera().photograph(image, torch.full((3, 1, 1), 2.0**-stops), generator)


def _mix(matrix: Tensor, channels: Tensor) -> Tensor:
    return torch.tensordot(_beside(channels, matrix), channels, 1)


def _beside(image: Tensor, values: Tensor) -> Tensor:
    return values.to(image.device, non_blocking=True)


def _uniform(low: float, high: float, generator: Generator) -> float:
    return low + (high - low) * torch.rand((), generator=generator).item()


def _power(values: Tensor, exponent: float) -> Tensor:
    """Clip to (0, 1] and raise to a power, several times faster than `pow` on a CPU."""
    return values.clamp(1e-12, 1).log_().mul_(exponent).exp_()
