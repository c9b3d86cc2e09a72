"""Each prototype predicts one class and one mask (Eq. 13)."""

from typing import NamedTuple

from torch import Tensor, nn

from tapetum.models.nightformer.attention import to_tokens


class Prediction(NamedTuple):
    classes: Tensor  # (B, N, classes + 1) float32 logits, with "no object" last
    masks: Tensor  # (B, N, H / 4, W / 4) float32 logits


class Heads(nn.Module):
    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.classify = nn.Linear(width, classes + 1)
        self.mask = nn.Sequential(
            nn.Linear(width, width),
            nn.ReLU(inplace=True),
            nn.Linear(width, width),
            nn.ReLU(inplace=True),
            nn.Linear(width, width),
        )

    def forward(self, prototypes: Tensor, embedding: Tensor) -> Prediction:
        """Predict from (B, N, C) prototypes and the (B, C, H / 4, W / 4) pixel embedding."""
        prototypes = self.norm(prototypes)
        masks = (self.mask(prototypes) @ to_tokens(embedding).mT).unflatten(2, embedding.shape[2:])
        return Prediction(self.classify(prototypes).float(), masks.float())
