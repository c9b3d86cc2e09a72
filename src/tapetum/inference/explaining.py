"""Pictures of NightFormer's insides: the texture that it reads, and where its prototypes look."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from PIL import Image
from torch import Tensor

from tapetum.core.tensors import to_pixels, to_tensor
from tapetum.inference.drawing import CELL, brighten, sheet
from tapetum.models.backbone import STRIDES
from tapetum.models.nightformer.attention import ReliableAttention, reliable_pixels
from tapetum.models.nightformer.matching import LEVELS_READ
from tapetum.models.nightformer.model import NightFormer
from tapetum.models.nightformer.texture import TEXTURES, texture_picture

PROTOTYPES = 3  # shown for each picture


def texture_sheet(pictures: Sequence[np.ndarray]) -> Image.Image:
    """Each picture beside its phase picture, and beside the ablations' two stand-ins for it."""
    rows = []
    for pixels in pictures:
        textures = (texture_picture(kind, to_tensor(pixels)[None])[0] for kind in TEXTURES)
        rows.append([pixels, *(to_pixels((0.5 + each / 4).clamp(0, 1)) for each in textures)])
    return sheet(["picture", "Fourier phase", "Sobel", "Canny"], rows)


@torch.inference_mode()
def prototype_sheet(model: NightFormer, pictures: Sequence[np.ndarray]) -> Image.Image:
    """The last layer's reliable points, and the masks of the prototypes that cover most."""
    rows = []
    for pixels in pictures:
        device = model.heads.norm.weight.device
        states, embedding, points = _encode(model, to_tensor(pixels, device)[None])
        classes, masks = (each[0] for each in model.heads(states[-1], embedding))
        sureness, labels = classes.softmax(1)[:, :-1].max(1)
        covers = (sureness * masks.sigmoid().mean((1, 2))).topk(min(PROTOTYPES, len(masks)))
        row = [_marked(brighten(pixels), points)]
        for number in covers.indices.tolist():
            text = f"prototype {number}: {model.classes[int(labels[number])].name}"
            row.append(_marked(_heat(pixels, masks[number].sigmoid()), points, text))
        rows.append(row)
    return sheet(["reliable points", *["activation"] * (len(rows[0]) - 1)], rows)


def _encode(model: NightFormer, images: Tensor) -> tuple[list[Tensor], Tensor, np.ndarray]:
    """Also returns the (K, 2) x and y of the reliable points, of which plain matching has none."""
    cross, seen = model.matching.layers[-1].get_submodule("cross"), []
    with cross.register_forward_pre_hook(lambda _, inputs: seen.extend(inputs)):
        states, embedding = model.encode(images)
    if not isinstance(cross, ReliableAttention):
        return states, embedding, np.zeros((0, 2))
    q, k = cross.split(cross.query(seen[0])), cross.split(cross.key(seen[1]))
    stride = STRIDES[-1 - (len(model.matching.layers) - 1) % LEVELS_READ]
    places = reliable_pixels(q, k, cross.points)[0].cpu().numpy()
    y, x = np.divmod(places, embedding.shape[3] * STRIDES[0] // stride)
    return states, embedding, (np.column_stack([x, y]) + 0.5) * stride


def _heat(pixels: np.ndarray, chances: Tensor) -> np.ndarray:
    levels = (255 * chances).byte().cpu().numpy()
    levels = cv2.resize(levels, None, fx=STRIDES[0], fy=STRIDES[0])
    colours = cv2.applyColorMap(levels[: len(pixels), : pixels.shape[1]], cv2.COLORMAP_INFERNO)
    return colours[..., ::-1] // 2 + brighten(pixels) // 2


def _marked(pixels: np.ndarray, points: np.ndarray, text: str = "") -> np.ndarray:
    zoom = CELL / pixels.shape[1]
    canvas = cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    for point in (zoom * points).round().astype(int).tolist():
        cv2.circle(canvas, point, 2, (0, 255, 255), -1)
    strip = np.s_[: 20 * bool(text)]
    canvas[strip] = canvas[strip] // 3  # so that the text shows on a bright sky
    return cv2.putText(canvas, text, (4, 14), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (255, 255, 255))
