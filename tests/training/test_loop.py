from dataclasses import replace

import pytest
import torch
from support import tiny_trainer

from tapetum.core.errors import UserError
from tapetum.models.kinds import CLASS_NAMES
from tapetum.training import checkpoint
from tapetum.training.optimisation import rate_factor
from tapetum.training.settings import TrainingSettings


def interrupt(curve):
    if len(curve) == 4:
        raise KeyboardInterrupt


@pytest.fixture
def always_due(monkeypatch):
    monkeypatch.setattr(checkpoint.Checkpoint, "is_due", lambda self: True)


@pytest.mark.parametrize(
    ("kind", "optimizer"), [*((kind, "adamw") for kind in CLASS_NAMES), ("htc", "muon")]
)
def test_a_resumed_run_ends_as_an_unbroken_one(kind, optimizer, tmp_path, monkeypatch, always_due):
    monkeypatch.setenv("TAPETUM_DEVICE", "cpu")
    network = {"pool_size": 4} if kind == "cyclegan" else {}
    unbroken, broken, resumed = (
        tiny_trainer(kind, training={"steps": 6, "optimizer": optimizer}, network=network)
        for _ in range(3)
    )
    curve = unbroken.fit(tmp_path / "unbroken.pt", len)
    with pytest.raises(KeyboardInterrupt):
        broken.fit(tmp_path / "broken.pt", interrupt)
    lengths = []
    assert resumed.fit(tmp_path / "broken.pt", lambda rows: lengths.append(len(rows))) == curve
    assert lengths == [5, 6]
    torch.testing.assert_close(
        resumed.model.state_dict(), unbroken.model.state_dict(), atol=0, rtol=0
    )


def test_loader_workers_change_nothing(tmp_path):
    curves = []
    for workers in (0, 2):
        trainer = tiny_trainer("enhancer", training={"steps": 5})
        trainer.feeder.hardware = replace(trainer.feeder.hardware, workers=workers)
        curves.append(trainer.fit(tmp_path / f"{workers}.pt", len))
    assert curves[0] == curves[1]


def test_a_loss_that_is_not_finite_is_named_and_spares_the_checkpoint(tmp_path, always_due):
    trainer = tiny_trainer("enhancer", training={"steps": 5})
    factors = iter([1, 1, torch.nan])
    trainer.model.network.register_forward_hook(lambda _, __, output: output * next(factors))
    with pytest.raises(UserError, match=r"'reconstruction' is not finite at step 3"):
        trainer.fit(tmp_path / "checkpoint.pt", len)
    assert torch.load(tmp_path / "checkpoint.pt")["history"]["step"] == 2


@pytest.mark.parametrize("precision", ["float32", "bfloat16", "float16"])
def test_mixed_precision_leaves_the_batch_in_float32(monkeypatch, precision):
    monkeypatch.setenv("TAPETUM_PRECISION", precision)
    trainer, seen = tiny_trainer("enhancer", training={"clip": 1, "batch": 1}), []
    trainer.model.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0].images.dtype))
    trainer.model.network.register_forward_hook(lambda _, __, output: seen.append(output.dtype))
    trainer.step(0, trainer.feeder.load(0))
    assert seen == [torch.float32, getattr(torch, precision)]


def test_backbone_and_enhancer_have_their_own_rates():
    training = {"rate": 1.0, "backbone_rate": 0.1, "enhancer_rate": 0.5, "weight_decay": 0.05}
    trainer = tiny_trainer("htc", network={"enhancer": {"width": 4}}, training=training)
    groups = {
        parameter: (group["peak"], group["weight_decay"])
        for group in trainer.optimizer.param_groups
        for parameter in group["params"]
    }
    model = trainer.model
    assert groups[model.backbone.body.bn1.weight] == (0.1, 0)
    assert groups[model.enhancer.network.stem.weight] == (0.5, 0.05)
    assert groups[model.rpn.hidden.weight] == (1, 0.05)


@pytest.mark.parametrize(
    ("settings", "factors"),
    [
        ({}, [1, 0.8536, 0.5, 0.1464]),
        ({"decay": "linear", "decay_from": 0.5}, [1, 1, 1, 0.5]),
        ({"decay": "none", "tenths": (0.5, 0.75)}, [1, 1, 0.1, 0.01]),
        ({"decay": "none", "warmup": 0.5}, [0.001, 0.5005, 1, 1]),
    ],
)
def test_schedules(settings, factors):
    schedule = TrainingSettings(steps=100, **settings)
    found = [rate_factor(step, schedule) for step in (0, 25, 50, 75)]
    assert found == pytest.approx(factors, abs=1e-4)
