"""All the settings that decide how one model is trained."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from tapetum.core.settings import Settings
from tapetum.data.settings import AugmentationSettings
from tapetum.models.kinds import Kind, settings_class
from tapetum.training.settings import TrainingSettings


@dataclass(frozen=True)
class Recipe(Settings):
    kind: Kind
    train_on: dict[str, float]  # datasets, and how often each is drawn from
    network: Any  # the settings of this kind of model
    augmentation: AugmentationSettings
    training: TrainingSettings

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Self:
        network = settings_class(values["kind"]).from_dict(values["network"])
        return super().from_dict({**values, "network": network})
