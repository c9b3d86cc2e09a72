"""`tapetum predict` and `tapetum darken`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import tapetum
from tapetum.commands.options import Inputs, ModelPath, Out, check_stops
from tapetum.core.errors import UserError

if TYPE_CHECKING:
    from tapetum.inference.files import Outcome


def predict(
    model: ModelPath,
    inputs: Inputs,
    out: Out,
    min_score: Annotated[float, Option(min=0, max=1, help="Drop objects that score less.")] = 0.5,
    overlay: Annotated[bool, Option("--overlay", help="Also draw NAME.overlay.jpg.")] = False,
) -> None:
    """Run any of the four models on pictures."""
    from tapetum.inference.files import predict_files

    _report(predict_files(tapetum.load(model), inputs, out, min_score, overlays=overlay), out)


def darken(
    inputs: Inputs,
    out: Out,
    stops: Annotated[float, Option(help="Each stop halves the light. 4 is a dim room.")],
) -> None:
    """Darken pictures with the camera model."""
    check_stops(stops)
    from tapetum.inference.files import darken_files

    _report(darken_files(inputs, out, stops), out)


def _report(outcome: "Outcome", out: Path) -> None:
    if outcome.done:
        print(f"Wrote the results of {outcome.done} picture{'s' * (outcome.done > 1)} to {out}.")
    if outcome.failures:
        raise UserError("\n".join(outcome.failures))
