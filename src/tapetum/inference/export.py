"""A model as one ONNX file, from a picture's pixels to its results."""

import json
import logging
import warnings
from collections.abc import Sequence
from contextlib import redirect_stderr
from importlib.util import find_spec
from io import StringIO
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tapetum.core.errors import UserError
from tapetum.core.files import replacing
from tapetum.core.viewing import ViewSettings
from tapetum.data.scenes import Size
from tapetum.models.kinds import kind_of
from tapetum.models.model import Model

OUTPUTS = {"htc": ["boxes", "scores", "classes", "masks"], "nightformer": ["classes"]}
TRIAL_SIZES = (300, 420), (371, 233)  # as the model sees them
PARTS = 1000  # sizes are worked out in whole numbers, with scales in these parts


class Whole(nn.Module):
    """Maps (H, W, 3) uint8 pixels to what `Predictor` makes of a picture that needs no tiles."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model: Any = model
        self.kind = kind_of(model)
        self.ids = nn.Buffer(torch.tensor([category.id for category in model.classes]))

    def forward(self, image: Tensor, min_score: Tensor) -> tuple[Tensor, ...]:
        images, size = image.permute(2, 0, 1)[None].float(), image.shape[:2]
        if not self.model.classes:
            return ((self.model.predict(images / 255)[0] * 255).round().byte().permute(1, 2, 0),)
        if self.model.settings.fit or self.model.settings.scale != 1:
            down, across = map(_averaging, size, _seen(size, self.model.settings))
            images = (down @ images @ across.T).round()
        if self.kind == "nightformer":
            scores = F.interpolate(self.model.predict(images / 255), size, mode="bilinear")
            return (self.ids[scores[0].argmax(0)],)
        (found,) = self.model.predict(images / 255, None, min_score)
        zoom = torch.tensor(size) / torch.tensor(images.shape[2:])
        boxes = found.boxes * zoom.flip(0).repeat(2)
        down, across = (
            _stretching(boxes[:, n::2], size[1 - n], found.masks.shape[1]) for n in (1, 0)
        )
        return boxes, found.scores, self.ids[found.labels], down @ found.masks @ across.mT >= 0.5


def export(model: Model, file: Path, min_score: float = 0.5, size: Size | None = None) -> None:
    """With no `size`, the file takes any. It is kept only if it agrees with PyTorch."""
    if not all(map(find_spec, ("onnxruntime", "onnxscript"))):
        raise UserError("Export needs more libraries. Install `tapetum[onnx]`.")
    from onnxscript import ir

    whole, scale = Whole(model.cpu().eval()).eval(), model.settings.scale if model.classes else 1
    sizes = [size] if size else [np.divide(each, scale).astype(int) for each in TRIAL_SIZES]
    trials, names = list(map(_trial, sizes)), OUTPUTS.get(whole.kind, ["pixels"])
    with torch.no_grad():
        expected = [whole(torch.from_numpy(trial), torch.zeros(())) for trial in trials]
    program = _translated(whole, trials[0], names, is_fixed=bool(size))
    program.model.metadata_props["classes"] = json.dumps({c.id: c.name for c in model.classes})

    # The least score is a constant. It is 0 for the check, so that there are objects to compare.
    least = program.model.graph.inputs.pop()
    least.const_value = ir.tensor(np.zeros((), np.float32), name=least.name)
    if least.uses():
        program.model.graph.register_initializer(least)
    with replacing(file) as draft:
        program.save(draft, external_data=False)
        for found, wanted in zip(_run(draft, trials, bool(size)), expected, strict=True):
            if not _agree(whole.kind, found, [each.numpy() for each in wanted]):
                raise _failed("onnxruntime's results differ from PyTorch's", size)
        least.const_value = ir.tensor(np.array(min_score, np.float32), name=least.name)
        program.save(draft, external_data=False)


def _run(file: Path, trials: list[np.ndarray], is_fixed: bool) -> list[Any]:
    import onnxruntime

    try:
        session = onnxruntime.InferenceSession(file, providers=["CPUExecutionProvider"])
        return [session.run(None, {"image": trial}) for trial in trials]
    except Exception as error:  # onnxruntime's have no common base
        raise _failed(f"onnxruntime cannot run it: {error}", is_fixed) from error


def _translated(whole: Whole, trial: np.ndarray, names: list[str], *, is_fixed: bool) -> Any:
    for name in ("torch.onnx", "onnxscript", "onnx_ir"):
        logging.getLogger(name).setLevel(logging.ERROR)
    any_size = {"image": {0: "height", 1: "width"}, "min_score": None}
    try:
        with torch.no_grad(), warnings.catch_warnings(action="ignore"), redirect_stderr(StringIO()):
            return torch.onnx.export(
                whole,
                (torch.from_numpy(trial), torch.zeros(())),
                input_names=["image", "min_score"],
                output_names=names,
                dynamic_shapes=None if is_fixed else any_size,
                opset_version=18,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        raise _failed(f"PyTorch cannot translate it: {error.__cause__}", is_fixed) from error


def _failed(cause: str, is_fixed: object) -> UserError:
    remedy = "Use it through `tapetum.load`." if is_fixed else "Try one picture size, with --size."
    return UserError(f"The model was not exported, as {cause.splitlines()[0][:300]}. {remedy}")


def _seen(size: Sequence[Any], view: ViewSettings) -> list[Any]:
    """`ViewSettings.factor`, for sizes that are symbols."""
    parts, ratios = round(view.scale * PARTS), [(1, 1)]
    if view.fit:
        ratios = [(view.fit[0], torch.sym_min(*size)), (view.fit[1], torch.sym_max(*size))]
    options = [
        [(side * parts * new + PARTS * old // 2) // (PARTS * old) for new, old in ratios]
        for side in size
    ]
    return [torch.sym_min(*each) if view.fit else each[0] for each in options]


def _averaging(length: int, seen: int) -> Tensor:
    """(seen, length) weights that shrink as OpenCV's INTER_AREA does, and enlarge bilinearly."""
    step = torch.tensor(length) / torch.tensor(seen)
    middles, half = (torch.arange(seen)[:, None] + 0.5) * step, step.clamp(min=1) / 2
    starts = torch.arange(length).float()
    weights = ((middles + half).minimum(starts + 1) - (middles - half).maximum(starts)).clamp(min=0)
    return weights / weights.sum(1, keepdim=True)


def _stretching(spans: Tensor, length: int, cells: int) -> Tensor:
    """(N, length, cells) weights that stretch a mask's cells over (N, 2) spans, bilinearly."""
    start, end = spans[:, :1], spans[:, 1:]
    places = (torch.arange(length) + 0.5 - start) / (end - start) * cells - 0.5
    return (1 - (places[..., None] - torch.arange(cells)).abs()).clamp(min=0)


def _trial(size: Any) -> np.ndarray:
    """Patches of colour under some noise."""
    rng = np.random.default_rng(0)
    patches = cv2.resize(
        rng.uniform(20, 200, (9, 12, 3)), tuple(size[::-1]), interpolation=cv2.INTER_NEAREST
    )
    return (patches + rng.uniform(0, 30, patches.shape)).astype(np.uint8)


def _agree(kind: str, got: list[np.ndarray], wanted: list[np.ndarray]) -> bool:
    if kind == "htc":  # rounding can reorder objects, and tip one over a threshold
        rows, others = (np.column_stack([x[0], 100 * x[1], x[2]]) for x in (wanted, got))
        gaps = abs(rows[:, None] - others).max(2)
        pairs = np.argwhere(gaps < 0.5)
        masks = [
            (wanted[3][ours] != got[3][theirs]).sum() <= 2 + 0.02 * wanted[3][ours].sum()
            for ours, theirs in pairs
        ]
        return sum(masks) >= 0.9 * max(len(rows), len(others), 1)
    if got[0].shape != wanted[0].shape:
        return False
    differences = abs(got[0].astype(int) - wanted[0])
    return bool(
        differences.astype(bool).mean() < 0.01 if kind == "nightformer" else differences.max() <= 1
    )
