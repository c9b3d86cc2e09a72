"""Each full-size model of the `paper` profile steps and predicts at its paper's resolution."""

from dataclasses import replace
from pathlib import Path

import pytest
import torch
from support import scenes

from tapetum.core.classes import Category
from tapetum.inference.predictor import Predictor
from tapetum.workflow import assembly
from tapetum.workflow.configuration import load_profile

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("name", "kind", "classes", "size", "parameters"),
    [
        ("htc_proposed", "instances", 15, (800, 800), 80_450_988),
        ("r101_nightcity", "masks", 19, (512, 1024), 60_794_260),
        ("swin_nightcity", "masks", 19, (512, 1024), 104_679_116),
        ("darkener", "instances", 0, (600, 600), 28_285_832),
    ],
)
def test_a_step_and_a_prediction(name, kind, classes, size, parameters, monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])
    monkeypatch.setattr(assembly, "load_pretrained", lambda model: None)
    recipe = load_profile("paper").recipe(name)
    recipe = replace(
        recipe,
        training=replace(recipe.training, batch=1, warmup=0),
        augmentation=replace(recipe.augmentation, zoom=(1, 1)),
    )
    dataset = replace(scenes(kind), classes=tuple(Category(n, str(n)) for n in range(classes or 4)))
    trainer = assembly.assemble(
        recipe, dict.fromkeys(recipe.train_on, dataset), None if classes else scenes("photos")
    )
    assert sum(each.numel() for each in trainer.model.parameters()) == parameters

    (part,) = trainer.feeder.load(0)
    assert part.contents.images.shape[1:3] == size
    first = trainer.trained[0].clone()
    assert all(loss.isfinite() for loss in trainer.step(0, [part]).values())
    assert not torch.equal(trainer.trained[0], first)

    result = Predictor(trainer.model).predict(part.contents.images[0].numpy(), min_score=0)
    if name == "htc_proposed":
        assert {each.mask.size for each in result.instances} == {size}
    else:
        assert (result.labels if classes else result.pixels).shape[:2] == size
