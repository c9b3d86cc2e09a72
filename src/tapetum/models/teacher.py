"""A frozen DINOv2 (Oquab et al., 2024) with a small head, which labels photos for a model to learn.

Its features change little between day and night, so a head that is fitted by day holds at night.
It is too slow to deploy, and is never stored.
"""

from collections.abc import Iterable
from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tapetum.core.batch import Batch
from tapetum.core.errors import UserError
from tapetum.core.hardware import Hardware
from tapetum.models.backbone import normalise
from tapetum.models.metering import metered

PATCH = 14
SIDE = 10.5  # of a patch in the pixels that it is shown, which are enlarged for finer labels
CELLS = 3  # along a side of a patch, each with its own label, so that thin things survive
LAYERS = [-4, -1]
WIDTH, STEPS, BATCH, RATE = 256, 500, 512, 3e-3  # of the head, which learns from single patches
BALANCE = 0.75  # patches are drawn by their class's area, to minus this power


class Teacher(nn.Module):
    def __init__(self, name: str, classes: int, hardware: Hardware) -> None:
        super().__init__()
        self.classes, self.dtype = classes, hardware.dtype
        self.encoder = pretrained_encoder(name).to(self.dtype)
        self.head = nn.Sequential(
            nn.Dropout(0.2),
            nn.Linear(len(LAYERS) * self.encoder.embed_dim, WIDTH),
            nn.GELU(),
            nn.Linear(WIDTH, classes * CELLS**2),
            nn.Unflatten(-1, (classes, CELLS**2)),
        )
        self.to(hardware.device)

    @torch.no_grad()
    def features(self, images: Tensor) -> Tensor:
        """Map (B, 3, H, W) pictures to (B, h, w, C), a vector for each patch."""
        size = [PATCH * max(1, round(side / SIDE)) for side in images.shape[2:]]
        enlarged = F.interpolate(metered(images), size, mode="bicubic")
        levels = self.encoder.forward_intermediates(
            normalise(enlarged).to(self.dtype), LAYERS, norm=True, intermediates_only=True
        )
        return torch.cat(levels, 1).permute(0, 2, 3, 1)

    def learn(self, batches: Iterable[Batch]) -> None:
        """Fit the head to each cell's shares of the classes, and remember how the crops look."""
        examples = zip(*map(self._examples, batches), strict=True)
        features, shares, self.gists = map(torch.cat, examples)
        areas = shares.mean(2)  # (patches, classes)
        odds = areas @ areas.sum(0).clamp(min=1) ** -BALANCE
        optimizer = torch.optim.AdamW(self.head.parameters(), weight_decay=0.05)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, RATE, STEPS)
        for rows in torch.multinomial(odds, STEPS * BATCH, replacement=True).split(BATCH):
            F.cross_entropy(self.head(features[rows].float()), shares[rows]).backward()
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
        self.eval()

    @torch.no_grad()
    def predict(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """(B, classes, H, W) logits, and each picture's (B,) likeness to what it learned from."""
        features = self.features(images).float()
        logits = F.pixel_shuffle(self.head(features).flatten(3).permute(0, 3, 1, 2), CELLS)
        likeness = (_gist(features) @ self.gists.T).amax(1)
        return F.interpolate(logits, images.shape[2:], mode="bilinear"), likeness

    def _examples(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        assert batch.labels is not None
        height, width = batch.sizes.amax(0).tolist()  # padding would colour the gist
        features = self.features(batch.images[..., :height, :width])
        classes = torch.arange(self.classes, device=features.device)
        masks = batch.labels[:, None, :height, :width] == classes[:, None, None]
        cells = F.interpolate(masks.float(), [CELLS * n for n in features.shape[1:3]], mode="area")
        shares = (
            F.pixel_unshuffle(cells, CELLS).permute(0, 2, 3, 1).unflatten(3, (self.classes, -1))
        )
        return features.flatten(0, 2), shares.flatten(0, 2), _gist(features.float())


def pretrained_encoder(name: str) -> Any:
    try:
        return timm.create_model(name, pretrained=True, dynamic_img_size=True).eval()
    except Exception as error:  # timm and the hub's client raise many kinds
        raise UserError(
            f"Cannot load the teacher {name!r}: {error}. Check its name and the network connection."
        ) from error


def _gist(features: Tensor) -> Tensor:
    """(B, C): the direction of each picture's mean feature."""
    return F.normalize(features.mean((1, 2)), dim=1)
