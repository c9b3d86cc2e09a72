"""Settings of the CycleGAN darkener."""

from dataclasses import dataclass

from tapetum.core.settings import Settings, non_negative, positive


@dataclass(frozen=True)
class CycleGANSettings(Settings):
    generator_width: int = positive(64)
    blocks: int = non_negative(9)
    discriminator_width: int = positive(64)
    pool_size: int = non_negative(50)  # past fakes that each discriminator is shown again
    cycle_weight: float = non_negative(10.0)
    identity_weight: float = non_negative(5.0)
    # If set, the generators do not paint a picture but change its exposure, and may correct each
    # pixel's gain by up to this factor. That keeps the scene intact however short the training.
    # Use it with an identity weight of 0: a change of exposure dims dark pictures too.
    max_correction: float | None = None
    discriminator_norm: bool = True  # without instance norm, they judge true brightness and colour

    def __post_init__(self) -> None:
        if self.max_correction is not None and self.max_correction <= 1:
            raise ValueError("max_correction is a factor, and must be greater than 1")
