"""NightFormer's matcher and losses against those of Mask2Former in transformers.

They differ by design on void pixels, and within half a pixel of the border, where it reads zeros.
"""

import pytest
import torch
from torch.nn import functional as F
from transformers import Mask2FormerConfig
from transformers.models.mask2former.modeling_mask2former import Mask2FormerLoss

from tapetum.models.nightformer import loss
from tapetum.models.nightformer.heads import Prediction
from tapetum.models.nightformer.settings import NightFormerSettings
from tapetum.models.nightformer.targets import Targets

CLASSES, SETTINGS = 19, NightFormerSettings()


@pytest.fixture(autouse=True)
def shared_points(monkeypatch):
    """Every mask is read at the same points, which are drawn away from the border."""
    rand = torch.rand

    def points(masks, count, axes, device):
        drawn = rand(count, axes, generator=torch.Generator().manual_seed(count))
        return (0.05 + 0.9 * drawn).repeat(masks, 1, 1)

    monkeypatch.setattr(torch, "rand", points)


@pytest.mark.parametrize("seed", range(3))
def test_matches_and_losses(seed):
    torch.manual_seed(seed)
    labels = torch.randint(CLASSES, (2, 3, 4)).repeat_interleave(32, 1).repeat_interleave(32, 2)
    layers = [Prediction(torch.randn(2, 32, 20), 3 * torch.randn(2, 32, 24, 32)) for _ in range(4)]
    classes = [each.unique() for each in labels]
    masks = [
        F.one_hot(x, CLASSES).permute(2, 0, 1)[c].float()
        for x, c in zip(labels, classes, strict=True)
    ]
    config = Mask2FormerConfig(num_labels=CLASSES)
    reference, targets = Mask2FormerLoss(config, {}), Targets(labels, CLASSES)

    (pairs,) = loss.assign(loss.costs(layers[0], targets, SETTINGS)[None], targets.present)
    matched = reference.matcher(layers[0].masks, layers[0].classes, masks, classes)
    assert torch.equal(pairs.prototypes, torch.cat([rows for rows, _ in matched]))
    assert torch.equal(
        pairs.classes, torch.cat([c[m[1]] for c, m in zip(classes, matched, strict=True)])
    )

    theirs = [reference(layer.masks, layer.classes, masks, classes) for layer in layers]
    expected = {
        "class": config.class_weight * sum(each["loss_cross_entropy"] for each in theirs),
        "mask": config.mask_weight * sum(each["loss_mask"] for each in theirs),
        "dice": config.dice_weight * sum(each["loss_dice"] for each in theirs),
    }
    ours = loss.matched_losses(layers, targets, SETTINGS)
    torch.testing.assert_close(ours, expected, rtol=1e-5, atol=0)
