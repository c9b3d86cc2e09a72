"""Put a recipe and its datasets together, ready to train."""

from collections.abc import Mapping

import torch

from tapetum.core.hardware import Hardware
from tapetum.data.batches import Batches, Source
from tapetum.data.crops import Cropper
from tapetum.data.dataset import Dataset, shared_classes
from tapetum.data.settings import LABELS
from tapetum.models.backbone import load_pretrained
from tapetum.models.kinds import model_class
from tapetum.models.model import Model
from tapetum.training.loop import Trainer
from tapetum.workflow.recipe import Recipe


def assemble(
    recipe: Recipe,
    datasets: Mapping[str, Dataset],
    night: Dataset | None = None,
    enhancer: Model | None = None,
) -> Trainer:
    """A darkener takes its `night` photos, and HTC may take a trained `enhancer` to start from."""
    classes = shared_classes(datasets) if recipe.kind in LABELS else ()
    sources = [Source(datasets[name], weight) for name, weight in recipe.train_on.items()]
    cropper = Cropper(recipe.augmentation, recipe.network if classes else None)
    batches = Batches(
        sources,
        cropper,
        recipe.training.seed,
        night=Source(night) if night else None,
        histograms=recipe.kind == "enhancer",
    )

    torch.manual_seed(recipe.training.seed)
    model = model_class(recipe.kind)(recipe.network, classes)
    load_pretrained(model)
    if enhancer:
        model.get_submodule("enhancer").load_state_dict(enhancer.state_dict())
    return Trainer(model, batches, recipe.training, Hardware.detect())
