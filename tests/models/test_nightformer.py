"""NightFormer against worked numbers, SciPy, OpenCV and formulas written out in full."""

import itertools
import json
import math
from dataclasses import asdict, replace

import cv2
import numpy as np
import pytest
import torch
from scipy import ndimage
from torch import nn
from torch.nn import functional as F

from tapetum.core.batch import Batch
from tapetum.core.classes import IGNORE, Category
from tapetum.core.errors import UserError
from tapetum.models.backbone_settings import BackboneSettings
from tapetum.models.nightformer import loss, texture
from tapetum.models.nightformer.attention import Attention, ReliableAttention, reliable_attention
from tapetum.models.nightformer.decoder import AmplifiedDecoder, amplification
from tapetum.models.nightformer.heads import Prediction
from tapetum.models.nightformer.matching import MatchingLayer
from tapetum.models.nightformer.model import NightFormer
from tapetum.models.nightformer.settings import NightFormerSettings
from tapetum.models.nightformer.targets import Targets

RESNET = BackboneSettings("resnet10t", False, {"channels": [8, 16, 16, 32], "stem_width": 8})
SWIN = BackboneSettings(
    "swin_tiny_patch4_window7_224", False, {"embed_dim": 12, "depths": [1, 2, 1, 1]}
)
TOY = NightFormerSettings(
    backbone=RESNET,
    texture_encoder=RESNET,
    width=32,
    heads=2,
    prototypes=8,
    reliable_points=8,
    feedforward_width=64,
    loss_points=256,
)
SWITCHES = [
    {},
    {"texture": "sobel"},
    {"texture": "canny"},
    {"texture": "none"},
    {"matching": "plain"},
    {"texture": "none", "matching": "plain"},
    {"fusion_levels": (5, 4, 3)},
    {"fusion_levels": (5, 4)},
    {"fusion_levels": (5,)},
    {"prototypes": 4, "reliable_points": 80},
    {"layers": 1},
    {"layers": 4},
    {"pixel_loss": 1.0, "loss_points": 0},
    {"backbone": SWIN},
]


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def build(settings=TOY, classes=4, **changes):
    return NightFormer(replace(settings, **changes), [Category(i, str(i)) for i in range(classes)])


def blocks():
    """Two 64×64 pictures of coloured squares, with a class for each colour."""
    labels = torch.tensor([[[0, 1], [2, 3]], [[3, 3], [0, 2]]])
    labels = labels.repeat_interleave(32, 1).repeat_interleave(32, 2)
    colours = torch.tensor([[0.8, 0.1, 0.1], [0.1, 0.8, 0.1], [0.1, 0.1, 0.8], [0.7, 0.7, 0.1]])
    images = colours[labels].permute(0, 3, 1, 2) + 0.1 * torch.rand(2, 3, 64, 64)
    return Batch(images, torch.tensor([(64, 64)] * 2), labels)


def mean_iou(guess, labels):
    ious = [
        ((guess == c) & (labels == c)).sum() / ((guess == c) | (labels == c)).sum()
        for c in range(4)
    ]
    return sum(ious) / 4


def random_prediction():
    return Prediction(torch.randn(2, 6, 5), torch.randn(2, 6, 16, 16))


def losses_of(predictions, labels, points=0):
    return loss.matched_losses(predictions, Targets(labels, 4), replace(TOY, loss_points=points))


class TestTexture:
    def test_phase_has_mean_0_and_rms_1(self):
        phase = texture.fourier(torch.rand(2, 3, 45, 64))
        assert phase.mean((2, 3)).abs().max() < 1e-5
        assert (phase.square().mean((2, 3)).sqrt() - 1).abs().max() < 0.01

    def test_phase_matches_numpy(self):
        images = torch.rand(1, 3, 17, 24)
        spectrum = np.exp(1j * np.angle(np.fft.fft2(images.double().numpy())))
        spectrum[..., 0, 0] = 0
        expected = np.fft.ifft2(spectrum, norm="ortho").real
        np.testing.assert_allclose(texture.fourier(images), expected, atol=1e-3)

    def test_phase_follows_a_circular_shift(self):
        images = torch.rand(1, 3, 32, 48)
        shifted = texture.fourier(images.roll((5, 9), (2, 3)))
        assert torch.allclose(shifted, texture.fourier(images).roll((5, 9), (2, 3)), atol=1e-3)

    def test_phase_of_one_bright_pixel(self):
        images = torch.zeros(1, 3, 16, 16)
        images[..., 3, 7] = 1
        expected = torch.where(images > 0, 15.9375, -0.0625)
        assert torch.allclose(texture.fourier(images), expected, atol=1e-5)

    @pytest.mark.parametrize("kind", texture.TEXTURES)
    def test_exposure_changes_nothing_even_with_padding(self, kind):
        images = torch.rand(2, 3, 32, 48)
        for valid in (None, Batch(images, torch.tensor([(32, 48), (20, 31)])).valid):
            real = 1 if valid is None else valid
            bright = texture.texture_picture(kind, images * real, valid)
            dim = texture.texture_picture(kind, (0.1 * images + 0.2) * real, valid)
            assert bright.std() > 0.5
            assert torch.allclose(bright, dim, atol=1e-3)

    @pytest.mark.parametrize("kind", texture.TEXTURES)
    def test_a_flat_picture_has_none(self, kind):
        assert texture.texture_picture(kind, torch.full((1, 3, 30, 41), 0.3)).abs().max() < 1e-6

    def test_sobel_matches_scipy(self):
        images = torch.rand(1, 3, 20, 27)
        expected = np.stack(
            [
                np.hypot(*(ndimage.sobel(channel, axis, mode="nearest") for axis in (0, 1)))
                for channel in images[0].numpy()
            ]
        )
        expected = (expected - expected.mean()) / expected.std()
        np.testing.assert_allclose(texture.sobel(images)[0], expected, atol=1e-4)

    def test_canny_matches_opencv(self):
        grey = ndimage.gaussian_filter(torch.rand(64, 80).numpy(), 1)
        blurred = ndimage.gaussian_filter(grey, 1.4, mode="nearest", radius=4)
        across, down = (2e4 * ndimage.sobel(blurred, axis, mode="nearest") for axis in (1, 0))
        high = float(np.percentile(np.hypot(across, down), 90))
        gradients = across.round().astype(np.int16), down.round().astype(np.int16)
        expected = cv2.Canny(*gradients, 0.4 * high, high, L2gradient=True) > 0
        found = texture.canny(torch.from_numpy(grey).expand(1, 3, -1, -1))[0, 0].numpy() > 0
        assert (found & expected).sum() / (found | expected).sum() > 0.97


class TestDecoder:
    def test_amplification_is_bounded_and_keeps_the_order_of_pixels(self):
        features, phase = torch.randn(2, 1, 8, 6, 5) * 10 ** torch.randn(6, 5)
        gain = amplification(features, phase)
        assert gain.min() >= 0
        assert gain.max() < 2
        assert torch.equal(
            gain.flatten().argsort(), (features + phase).square().sum(1).flatten().argsort()
        )

    def test_even_energy_is_not_amplified(self):
        signs = torch.randn(2, 8, 6, 5).sign()
        assert torch.allclose(amplification(signs, 2 * signs), torch.ones(2, 1, 6, 5))

    def test_amplification_ignores_the_rest_of_the_batch(self):
        features, phase = torch.randn(2, 2, 8, 6, 5)
        features[1] *= 100
        alone = amplification(features[:1], phase[:1])
        assert torch.allclose(amplification(features, phase)[:1], alone)

    def test_without_attention_each_level_is_its_amplified_input(self):
        decoder = AmplifiedDecoder(TOY, [8] * 4, [8] * 4)
        for block in decoder.attentions:
            nn.init.zeros_(block.attention.output.weight)
        features, phases = ([torch.randn(2, 8, s, s) for s in (16, 8, 4, 2)] for _ in range(2))
        levels, _ = decoder(features, phases)
        above = 0
        for step, level in enumerate(levels):
            x = decoder.laterals[step](features[3 - step]) + above
            a = (x + decoder.texture_laterals[step](phases[3 - step])).square().mean(1, True)
            assert torch.allclose(level, x * 2 * a / (a + a.mean((2, 3), True)), atol=1e-4)
            above = F.interpolate(level, scale_factor=2, mode="bilinear")

    def test_another_phase_picture_changes_the_masks(self, monkeypatch):
        model, images = build(), blocks().images
        before = model.predict(images)
        monkeypatch.setitem(texture.TEXTURES, "fourier", torch.randn_like)
        assert (model.predict(images) - before).abs().max() > 1e-2


class TestAttention:
    def test_plain_attention_matches_torch(self):
        ours, theirs = Attention(16, 4), nn.MultiheadAttention(16, 4, batch_first=True)
        theirs.in_proj_weight.data = torch.cat(
            [p.weight for p in (ours.query, ours.key, ours.value)]
        )
        theirs.out_proj = ours.output
        inputs = torch.randn(2, 5, 16), *torch.randn(2, 2, 9, 16)
        assert torch.allclose(ours(*inputs), theirs(*inputs)[0], atol=1e-5)

    @pytest.mark.parametrize("points", [7, 30, 100])
    def test_factorised_equals_explicit(self, points):
        attention = ReliableAttention(16, 2, points)
        prototypes, keys, values = torch.randn(3, 5, 16), *torch.randn(2, 3, 30, 16)
        found = attention(prototypes, keys, values)
        for picture in range(3):
            q, u = attention.query(prototypes[picture]), attention.query(keys[picture])
            k, v = attention.key(keys[picture]), attention.value(values[picture])
            q, k, v, u = (tokens.view(-1, 2, 8).transpose(0, 1) for tokens in (q, k, v, u))
            score = (q @ k.mT / math.sqrt(8)).softmax(-1).sum((0, 1))
            r = k[:, score.argsort(descending=True)[:points]]
            sq, sk = ((tokens @ r.mT / math.sqrt(8)).softmax(-1) for tokens in (q, u))
            heads = F.normalize(sq @ sk.mT, p=1, dim=-1) @ v
            expected = attention.output(torch.cat(list(heads), 1))
            assert torch.allclose(found[picture], expected, atol=1e-5)

    @pytest.mark.parametrize("pixels", [1, 50, 2000])
    def test_a_constant_value_comes_back_at_any_size(self, pixels):
        q, k, u = torch.randn(1, 2, 5, 8), *torch.randn(2, 1, 2, pixels, 8)
        found = reliable_attention(q, k, torch.full_like(k, 3), u, 10)
        assert torch.allclose(found, torch.full_like(q, 3), atol=1e-4)

    def test_one_reliable_point_gives_the_mean(self):
        q, k, v, u = torch.randn(1, 2, 5, 8), *torch.randn(3, 1, 2, 40, 8)
        assert torch.allclose(reliable_attention(q, k, v, u, 1), v.mean(2, True), atol=1e-5)

    def test_the_order_of_pixels_changes_nothing(self):
        layer, order = MatchingLayer(TOY), torch.randperm(40)
        prototypes = torch.randn(2, 8, 32), torch.randn(8, 32)
        pixels, places = torch.randn(2, 40, 32), torch.randn(40, 32)
        shuffled = layer(*prototypes, pixels[:, order], places[order])
        assert torch.allclose(layer(*prototypes, pixels, places), shuffled, atol=1e-5)


class TestLoss:
    def test_targets_equal_resampled_bitmaps(self):
        labels = torch.randint(4, (2, 12, 20))
        bitmaps = F.one_hot(labels).permute(0, 3, 1, 2).float()[:, :3]
        targets = Targets(labels.masked_fill(labels == 3, IGNORE), 3)
        points = torch.rand(2, 200, 2)
        grid = 2 * points[:, None] - 1
        expected = F.grid_sample(bitmaps, grid, padding_mode="border", align_corners=False)[:, :, 0]
        assert torch.allclose(targets.cells, F.avg_pool2d(bitmaps, 4).flatten(2))
        assert torch.allclose(targets.at(points), expected, atol=1e-5)
        pictures, classes = torch.tensor([1, 0]), torch.tensor([2, 1])
        inside, labelled = targets.masks_at(pictures, classes, points[pictures])
        assert torch.allclose(inside, expected[pictures, classes], atol=1e-5)
        assert torch.allclose(labelled, expected.sum(1)[pictures], atol=1e-5)

    def test_equals_a_search_through_every_assignment(self):
        prediction, labels = random_prediction(), blocks().labels
        labels[:, :8] = IGNORE
        wanted, mask_errors = torch.full((2, 6), 4), []
        for picture, cells in enumerate(labels[:, ::4, ::4]):
            known = cells != IGNORE
            classes, errors = cells[known].unique().tolist(), {}
            for n, c in itertools.product(range(6), classes):
                p, y = prediction.masks[picture, n][known].sigmoid(), (cells[known] == c).float()
                dice = 1 - (2 * (p * y).sum() + 1) / (p.sum() + y.sum() + 1)
                errors[n, c] = 5 * torch.stack((F.binary_cross_entropy(p, y), dice))
            chances = prediction.classes[picture].softmax(1)
            cost = {
                pair: (error.sum() - 2 * chances[pair]).item() for pair, error in errors.items()
            }
            orders = itertools.permutations(range(6), len(classes))
            options = (list(zip(order, classes, strict=True)) for order in orders)
            for n, c in min(options, key=lambda pairs: sum(map(cost.get, pairs))):
                wanted[picture, n] = c
                mask_errors.append(errors[n, c])
        weights = torch.tensor([1, 1, 1, 1, 0.1])
        mask, dice = torch.stack(mask_errors).mean(0)
        wrong_class = 2 * F.cross_entropy(prediction.classes.mT, wanted, weights)
        expected = {"class": wrong_class, "mask": mask, "dice": dice}
        torch.testing.assert_close(losses_of([prediction], labels), expected)

    def test_each_layer_is_matched_afresh_and_summed(self):
        layers, labels = [random_prediction(), random_prediction()], blocks().labels
        first, second = (losses_of([layer], labels) for layer in layers)
        summed = {name: first[name] + second[name] for name in first}
        torch.testing.assert_close(losses_of(layers, labels), summed)

    def test_the_order_of_targets_and_prototypes_changes_nothing(self):
        prediction, labels = random_prediction(), blocks().labels
        reordered = Prediction(
            prediction.classes.flip(1)[..., [3, 2, 1, 0, 4]], prediction.masks.flip(1)
        )
        expected = losses_of([prediction], labels)
        torch.testing.assert_close(losses_of([reordered], 3 - labels), expected)

    @pytest.mark.parametrize("points", [0, 512])
    def test_ignored_pixels_get_no_gradient(self, points):
        prediction, labels = random_prediction(), blocks().labels
        labels[:, 40:] = IGNORE
        prediction.masks.requires_grad_()
        sum(losses_of([prediction], labels, points).values()).backward()
        assert prediction.masks.grad[:, :, :10].any()
        assert not prediction.masks.grad[:, :, 11:].any()

    @pytest.mark.parametrize("points", [0, 512])
    def test_perfect_predictions(self, points, monkeypatch):
        batch = blocks()
        bitmaps = F.one_hot(batch.labels[:, ::4, ::4], 4).permute(0, 3, 1, 2)
        classes = torch.where(bitmaps.flatten(2).any(2), torch.arange(4), 4)
        perfect = Prediction(30.0 * F.one_hot(classes, 5), 30.0 * (2 * bitmaps - 1))
        total = sum(losses_of([perfect], batch.labels, points).values())
        assert total < (0.5 if points else 1e-3)  # points crowd at edges, where targets are soft
        model = build()
        monkeypatch.setattr(model.heads, "forward", lambda *_: perfect)
        assert mean_iou(model.predict(batch.images).argmax(1), batch.labels) == 1

    def test_three_quarters_of_points_lie_where_masks_are_unsure(self):
        ramp = torch.linspace(-1, 1, 64).expand(3, 1, 64, 64)
        across = loss.uncertain_points(ramp, 4000)[..., 0]
        assert across.shape == (3, 4000)
        near_zero = (across - 0.5).abs() < 0.125
        assert near_zero.float().mean().item() == pytest.approx(0.75 + 0.25 / 4, abs=0.03)

    def test_pixel_loss_is_balanced_cross_entropy_at_full_size(self):
        logits, labels = torch.randn(2, 4, 3, 5), torch.randint(4, (2, 12, 20))
        labels[0, :7] = IGNORE
        full = F.interpolate(logits, scale_factor=4)
        weights = (labels.flatten().bincount()[:4] / 16 + 1) ** -0.5
        expected = F.cross_entropy(full, labels, weights, ignore_index=IGNORE)
        assert torch.allclose(loss.pixel_loss(logits, Targets(labels, 4)), expected)


class TestModel:
    @pytest.mark.parametrize(
        ("name", "changes", "expected"),
        [
            ("resnet101", {}, 60_794_260),
            ("resnet101", {"matching": "plain"}, 60_794_260),
            ("resnet101", {"layers": 1}, 58_160_020),
            ("resnet101", {"layers": 6}, 64_745_620),
            ("resnet50", {}, 41_802_132),
            ("resnet18", {}, 28_733_332),
            ("swin_base_patch4_window12_384", {}, 104_679_116),
        ],
    )
    def test_parameter_counts(self, name, changes, expected):
        with torch.device("meta"):
            model = build(NightFormerSettings(backbone=BackboneSettings(name)), 19, **changes)
        assert sum(parameter.numel() for parameter in model.parameters()) == expected

    @pytest.mark.parametrize("changes", SWITCHES, ids=lambda changes: str(changes)[:48])
    def test_every_switch_trains_every_parameter_at_an_odd_size(self, changes):
        model = build(**changes).to(memory_format=torch.channels_last)
        batch = Batch(
            torch.rand(2, 3, 45, 70),
            torch.tensor([(45, 70), (30, 51)]),
            torch.randint(4, (2, 45, 70)),
        )
        batch.images *= batch.valid
        batch.labels[~batch.valid[:, 0]] = IGNORE
        sum(model(batch).values()).backward()
        for name, parameter in model.named_parameters():
            assert parameter.grad is not None, name
            assert parameter.grad.isfinite().all(), name
            if parameter.ndim > 1 and name.startswith("matching"):
                assert parameter.grad.any(), name
        if model.texture_encoder:
            assert next(model.texture_encoder.parameters()).grad.any()
        assert model.eval().predict(batch.images).shape == (2, 4, 45, 70)

    @pytest.mark.parametrize("points", [0, 256])
    def test_mixed_precision_gives_nearly_the_same_in_float32(self, points):
        model, batch = build(pixel_loss=1.0, loss_points=points).eval(), blocks()
        exact = sum(model(batch).values())
        with torch.autocast("cpu", torch.bfloat16):
            losses, scores = model(batch), model.predict(batch.images)
        assert {value.dtype for value in (*losses.values(), scores)} == {torch.float32}
        assert torch.allclose(sum(losses.values()), exact, rtol=0.05)

    @pytest.mark.parametrize("points", [0, 256])
    def test_a_batch_with_no_labelled_pixel_still_steps(self, points):
        model, batch = build(pixel_loss=1.0, loss_points=points), blocks()
        batch.labels.fill_(IGNORE)
        total = sum(model(batch).values())
        total.backward()
        assert total.isfinite()
        assert all(parameter.grad.isfinite().all() for parameter in model.parameters())

    @pytest.mark.parametrize("kind", texture.TEXTURES)
    @pytest.mark.parametrize("size", [(1, 1), (5, 97)])
    def test_predicts_any_size_and_each_picture_alone(self, kind, size):
        model, images = build(texture=kind).eval(), torch.rand(2, 3, *size)
        scores = model.predict(images)
        assert scores.shape == (2, 4, *size)
        assert torch.allclose(scores[1:], model.predict(images[1:]), atol=1e-4)

    def test_the_pixel_head_has_half_of_the_vote(self):
        model, images = build(pixel_loss=1.0).eval(), blocks().images
        chances = torch.tensor([0.1, 0.2, 0.3, 0.4])
        nn.init.zeros_(model.pixel_head.weight)
        model.pixel_head.bias.data = chances.log()
        both = model.predict(images)
        model.pixel_head = None
        assert torch.allclose(2 * both, model.predict(images) + chances.view(4, 1, 1), atol=1e-5)

    def test_fits_coloured_blocks(self):
        model, batch = build(), blocks()
        optimiser = torch.optim.AdamW(model.parameters(), 1e-3, fused=True)
        for _ in range(100):
            optimiser.zero_grad()
            sum(model(batch).values()).backward()
            optimiser.step()
        assert mean_iou(model.eval().predict(batch.images).argmax(1), batch.labels) > 0.95

    def test_refuses_fewer_prototypes_than_classes(self):
        with pytest.raises(UserError, match=r"`prototypes` is 8\. Set it to 9"):
            build(classes=9)

    @pytest.mark.parametrize(
        "changes",
        [
            {"heads": 3},
            {"fusion_levels": ()},
            {"fusion_levels": (4, 3)},
            {"fusion_levels": (5, 5)},
            {"mask_loss": 0, "dice_loss": 0},
        ],
    )
    def test_refuses_impossible_settings(self, changes):
        with pytest.raises(ValueError, match=next(iter(changes))):
            replace(TOY, **changes)

    def test_settings_survive_json(self):
        assert NightFormerSettings.from_dict(json.loads(json.dumps(asdict(TOY)))) == TOY
