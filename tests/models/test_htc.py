import math
from dataclasses import replace

import pytest
import torch
from support import first_batch, scenes, tiny_trainer

from tapetum.core.classes import Category
from tapetum.inference.predictor import Predictor
from tapetum.inference.scoring import evaluate
from tapetum.models.enhancer.settings import EnhancerSettings
from tapetum.models.htc.model import HTC
from tapetum.models.htc.settings import HTCSettings

ISAID = [Category(n, str(n)) for n in range(15)]


def count(module):
    return sum(parameter.numel() for parameter in module.parameters())


def full_size(**changes):
    with torch.device("meta"):
        return HTC(HTCSettings(**changes), ISAID)


def tiny(**network):
    trainer = tiny_trainer("htc", network=network)
    return trainer.model, first_batch(trainer)


def is_reached(module):
    return any(p.grad is not None and p.grad.any() for p in module.parameters())


def test_parameter_counts():
    model = full_size()
    parts = [
        model.backbone,
        model.fpn,
        model.rpn,
        model.cascade.box_heads,
        model.cascade.mask_heads,
    ]
    assert list(map(count, parts)) == [23_508_032, 3_344_384, 593_935, 41_748_540, 8_011_309]
    assert sum(p.numel() for p in model.parameters() if not p.requires_grad) == 225_344
    assert count(model) == count(full_size(residual_masks=False)) == 79_965_384
    assert count(full_size(semantic=False)) == 77_206_200
    assert count(full_size(enhancer=EnhancerSettings())) == 80_450_988
    assert count(full_size(anchor_sides=(2, 4, 8))) == 79_965_384 + 7_710


@pytest.mark.parametrize("residual", [True, False])
def test_residual_flow_carries_the_first_stage_to_the_last(residual):
    cascade = tiny(residual_masks=residual)[0].cascade
    for head in cascade.mask_heads[1:]:
        for parameter in head.convs.parameters():
            torch.nn.init.zeros_(parameter)
    first, _, last = cascade.mask_flow(torch.randn(2, 32, 14, 14))
    assert first.any()
    assert torch.equal(last, first if residual else torch.zeros_like(first))


def test_the_last_mask_loss_reaches_the_first_mask_head_and_no_box_head():
    model, batch = tiny()
    model(batch)["mask_3"].backward()
    assert is_reached(model.cascade.mask_heads[0].convs) and is_reached(model.semantic.embedding)
    assert not is_reached(model.cascade.box_heads) and not is_reached(model.rpn)


def test_class_losses_start_at_chance():
    model, batch = tiny()
    losses = model(batch)
    for stage, weight in enumerate((1, 0.5, 0.25), 1):
        assert losses[f"class_{stage}"].item() / weight == pytest.approx(math.log(5), rel=0.2)


def test_pictures_without_objects_train_every_parameter():
    empty = scenes("instances").map(lambda sample: replace(sample, instances=()))
    trainer = tiny_trainer("htc", empty, network={"enhancer": {"width": 4}})
    sum(trainer.model(first_batch(trainer)).values()).backward()
    assert all(parameter.grad.isfinite().all() for parameter in trainer.model.parameters())


def test_no_detections_give_empty_outputs():
    model, _ = tiny(min_score=1)
    for found in model.eval().predict(torch.rand(2, 3, 45, 70)):
        assert (found.boxes.shape, found.masks.shape) == ((0, 4), (0, 28, 28))


@torch.no_grad()
def test_a_batch_predicts_as_its_pictures_do_alone():
    model, batch = tiny()
    together, alone = model.eval().predict(batch.images)[2], model.predict(batch.images[2:3])[0]
    torch.testing.assert_close(together.boxes[:3], alone.boxes[:3], atol=1e-3, rtol=0)
    torch.testing.assert_close(together.masks[:3], alone.masks[:3], atol=1e-3, rtol=0)


@pytest.mark.parametrize("masks", ["average", "last"])
@torch.no_grad()
def test_the_first_predictor_counts_only_in_averaged_masks(masks):
    model, batch = tiny(masks=masks)
    before = model.eval().predict(batch.images)[0].masks
    model.cascade.mask_heads[0].predictor[-1].bias += 1
    assert torch.equal(model.predict(batch.images)[0].masks, before) == (masks == "last")


@pytest.mark.parametrize("frozen", [False, True])
def test_detection_losses_reach_a_joint_enhancer_through_a_frozen_stem(frozen):
    model, batch = tiny(
        enhancer={"width": 4},
        enhancer_loss=0,
        enhancer_frozen=frozen,
        backbone={"frozen_stages": 1},
    )
    sum(model(batch).values()).backward()
    assert is_reached(model.enhancer.network.stem) != frozen
    assert not is_reached(model.backbone.body.conv1)


def test_frozen_norms_keep_their_statistics():
    model, batch = tiny(backbone={"frozen_norm": True})
    model.train()(batch)
    assert not model.backbone.body.bn1.running_mean.any()


def test_a_swin_backbone_trains():
    swin = {"name": "swin_tiny_patch4_window7_224", "options": {"embed_dim": 24, "depths": [1] * 4}}
    model, batch = tiny(backbone=swin | {"pretrained": False})
    sum(model(batch).values()).backward()
    assert is_reached(model.backbone.body.patch_embed)


def test_it_fits_a_few_pictures(tmp_path):
    dataset = scenes("instances", train=2, val=0)
    still = {"crop": None, "zoom": [1, 1], "focus": 0, "symmetry": "none", "jitter": 0, "camera": 0}
    trainer = tiny_trainer("htc", dataset, augmentation=still, training={"steps": 150, "batch": 2})
    trainer.fit(tmp_path / "checkpoint.pt", lambda curve: None)
    assert evaluate(Predictor(trainer.model), dataset)["mask_ap50"] > 0.9


def test_off_the_cpu_a_step_reads_no_value_from_the_device():
    """A meta tensor has a shape and no values, so any wait for the device would raise."""
    model, batch = tiny(enhancer={"width": 4})
    losses = model.to("meta")(batch.map(lambda tensor: tensor.to("meta")))
    sum(losses.values()).backward()
    assert all(parameter.grad is not None for parameter in model.parameters())


def test_the_gpus_fixed_shapes_give_the_cpus_losses_and_gradients(monkeypatch):
    model, batch = tiny(samples=200, mask_positives=12)
    batch.objects, results = batch.objects.padded(64, 2**16), []
    for _ in range(2):
        torch.manual_seed(0)
        losses = model(batch)
        results.append((losses, torch.autograd.grad(sum(losses.values()), [*model.parameters()])))
        monkeypatch.setattr(torch.Tensor, "is_cpu", False, raising=False)
    torch.testing.assert_close(*results, rtol=1e-3, atol=1e-4)
