"""Reliable matching: learned prototypes gather evidence from the decoder's pixels."""

from collections.abc import Sequence

from torch import Tensor, nn

from tapetum.models.nightformer.attention import Attention, ReliableAttention, positions, to_tokens
from tapetum.models.nightformer.settings import NightFormerSettings

LEVELS_READ = 3  # strides 32, 16 and 8, in turn


class PrototypeMatching(nn.Module):
    def __init__(self, settings: NightFormerSettings) -> None:
        super().__init__()
        self.content = nn.Embedding(settings.prototypes, settings.width)
        self.position = nn.Embedding(settings.prototypes, settings.width)
        self.level = nn.Embedding(LEVELS_READ, settings.width)
        self.layers = nn.ModuleList(MatchingLayer(settings) for _ in range(settings.layers))

    def forward(self, levels: Sequence[Tensor]) -> list[Tensor]:
        """Read (B, C, h, w) levels, coarse to fine.

        Returns the (B, N, C) prototypes as they start, and after each layer.
        """
        states = [self.content.weight.repeat(levels[0].shape[0], 1, 1)]
        for depth, layer in enumerate(self.layers):
            index = depth % LEVELS_READ
            pixels = to_tokens(levels[index]) + self.level.weight[index]
            states.append(layer(states[-1], self.position.weight, pixels, positions(levels[index])))
        return states


class MatchingLayer(nn.Module):
    """Self-attention, attention to the pixels, self-attention again, and a feed-forward block."""

    def __init__(self, settings: NightFormerSettings) -> None:
        super().__init__()
        width, heads = settings.width, settings.heads
        self.before = Attention(width, heads)
        self.cross = (
            ReliableAttention(width, heads, settings.reliable_points)
            if settings.matching == "reliable"
            else Attention(width, heads)
        )
        self.after = Attention(width, heads)
        self.feedforward = nn.Sequential(
            nn.Linear(width, settings.feedforward_width),
            nn.ReLU(inplace=True),
            nn.Linear(settings.feedforward_width, width),
        )
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(4))

    def forward(self, p: Tensor, p_position: Tensor, f: Tensor, f_position: Tensor) -> Tensor:
        """Update (B, N, C) prototypes `p` from (B, M, C) pixels `f`."""
        p = self.norms[0](p + self.before(p + p_position, p + p_position, p))
        p = self.norms[1](p + self.cross(p + p_position, f + f_position, f))
        p = self.norms[2](p + self.after(p + p_position, p + p_position, p))
        return self.norms[3](p + self.feedforward(p))
