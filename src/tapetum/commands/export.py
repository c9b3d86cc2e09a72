"""`tapetum export`."""

import re
from pathlib import Path
from typing import Annotated

from typer import Option

import tapetum
from tapetum.commands.options import MinScore, ModelPath
from tapetum.core.errors import UserError


def export(
    model: ModelPath,
    out: Annotated[Path, Option(help="The .onnx file to write.")],
    min_score: MinScore = 0.5,
    size: Annotated[str | None, Option(help="Take only this size, such as 1920x1080.")] = None,
) -> None:
    """Write a model as one ONNX file, and check it against PyTorch."""
    if out.suffix.lower() != ".onnx" or out.is_dir():
        raise UserError(f"--out is {out}. Give a file that ends in .onnx.")
    sides = re.fullmatch(r"([1-9]\d{1,3})[x×]([1-9]\d{1,3})", size or "")
    if size and not sides:
        raise UserError(f"--size is {size!r}. Give a width and a height, as in 1920x1080.")
    from tapetum.inference.export import export

    export(tapetum.load(model).model, out, min_score, sides and (int(sides[2]), int(sides[1])))
    print(f"Wrote {out}. In onnxruntime it gives PyTorch's results.")
