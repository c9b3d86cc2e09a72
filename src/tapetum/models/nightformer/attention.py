"""Ordinary and reliable attention (Eqs. 7 to 12), and the positions of pixels."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class Attention(nn.Module):
    """Multi-head attention from (B, N, C) queries to (B, M, C) keys and values."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key, self.value, self.output = (_projection(width) for _ in range(4))

    def forward(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        q, k, v = self.query(queries), self.key(keys), self.value(values)
        return self.join(
            F.scaled_dot_product_attention(self.split(q), self.split(k), self.split(v))
        )

    def split(self, tokens: Tensor) -> Tensor:
        """(B, N, C) to (B, heads, N, d)."""
        return tokens.unflatten(2, (self.heads, -1)).transpose(1, 2)

    def join(self, tokens: Tensor) -> Tensor:
        """(B, heads, N, d) to (B, N, C), through the output projection."""
        return self.output(tokens.transpose(1, 2).flatten(2))


class ReliableAttention(Attention):
    """A prototype attends to a pixel as far as both resemble the same few reliable pixels."""

    def __init__(self, width: int, heads: int, points: int) -> None:
        super().__init__(width, heads)
        self.points = points

    def forward(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        projected = self.query(queries), self.key(keys), self.value(values), self.query(keys)
        q, k, v, u = (self.split(tokens).float() for tokens in projected)
        with torch.autocast(q.device.type, enabled=False):
            gathered = reliable_attention(q, k, v, u, self.points)
        return self.join(gathered)


def reliable_attention(q: Tensor, k: Tensor, v: Tensor, u: Tensor, points: int) -> Tensor:
    """Average `v` for each prototype, by way of the K = `points` most attended pixels.

    `q` and the result are (B, heads, N, d). The pixels' keys `k`, values `v` and queries `u` are
    (B, heads, M, d). Unlike in Eq. 12, a prototype's weights are divided by their sum, which would
    otherwise grow with the picture. Multiplying from the right avoids the N×M matrix of Eq. 11.
    """
    scale = q.shape[3] ** -0.5
    chosen = reliable_pixels(q, k, points)
    r = scale * k.gather(2, chosen[:, None, :, None].expand(-1, k.shape[1], -1, k.shape[3]))
    prototype_affinity = (q @ r.mT).softmax(3)  # (B, heads, N, K): Eq. 10
    pixel_affinity = (r @ u.mT).softmax(2)  # (B, heads, K, M)
    total = prototype_affinity @ pixel_affinity.sum(3, keepdim=True)
    return prototype_affinity @ (pixel_affinity @ v) / (total + 1e-6)


@torch.no_grad()
def reliable_pixels(q: Tensor, k: Tensor, points: int) -> Tensor:
    """(B, K): the pixels that the prototypes attend to most (Eqs. 8 and 9)."""
    reliability = (q.shape[3] ** -0.5 * q @ k.mT).softmax(3).sum((1, 2))  # (B, M)
    return reliability.topk(torch.sym_min(points, k.shape[2])).indices


def to_tokens(maps: Tensor) -> Tensor:
    """(B, C, H, W) to (B, H * W, C), which copies nothing if the maps are channels-last."""
    return maps.permute(0, 2, 3, 1).flatten(1, 2)


def to_maps(tokens: Tensor, like: Tensor) -> Tensor:
    """(B, H * W, C) to (B, C, H, W), with the height and width of `like`."""
    return tokens.unflatten(1, like.shape[2:]).permute(0, 3, 1, 2)


def positions(maps: Tensor) -> Tensor:
    """DETR's sine encoding of the pixels of (B, C, H, W) maps, as (H * W, C).

    Pixel centres are scaled to (0, 2 pi), so a place has the same code at every stride.
    """
    _, channels, height, width = maps.shape
    count = channels // 4
    frequencies = 10_000 ** -(torch.arange(count, device=maps.device) / count)

    def encode(side: int) -> Tensor:
        centres = (torch.arange(side, device=maps.device) + 0.5) * (2 * math.pi / side)
        angles = centres[:, None] * frequencies
        return torch.stack((angles.sin(), angles.cos()), 2).flatten(1).to(maps.dtype)

    rows, columns = encode(height)[:, None], encode(width)[None]
    return torch.cat((rows.expand(-1, width, -1), columns.expand(height, -1, -1)), 2).flatten(0, 1)


def _projection(width: int) -> nn.Linear:
    linear = nn.Linear(width, width)
    nn.init.xavier_uniform_(linear.weight)
    nn.init.zeros_(linear.bias)
    return linear
