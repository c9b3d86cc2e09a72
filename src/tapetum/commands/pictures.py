"""`tapetum predict` and `tapetum darken`."""

import signal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

import tapetum
from tapetum.commands.options import (
    Bands,
    Inputs,
    MinScore,
    ModelPath,
    Out,
    check_stops,
    parsed_bands,
)
from tapetum.core.errors import UserError
from tapetum.core.interruption import Interrupted

if TYPE_CHECKING:
    from tapetum.inference.files import Outcome


def predict(
    model: ModelPath,
    inputs: Inputs,
    out: Out,
    min_score: MinScore = 0.5,
    overlay: Annotated[bool, Option("--overlay", help="Also draw NAME.overlay.jpg.")] = False,
    scale: Annotated[float, Option(help="Enlarge first: 2 suits twice training's altitude.")] = 1,
    bands: Bands = None,
    vector: Annotated[Literal["geojson", "gpkg"], Option(help="For a map's objects.")] = "geojson",
) -> None:
    """Run any of the four models on pictures, GeoTIFFs and videos."""
    from tapetum.inference.files import predict_files
    from tapetum.inference.outputs import Options
    from tapetum.inference.predictor import check_scale

    options = Options(min_score, check_scale(scale), parsed_bands(bands), overlay, vector)
    signal.signal(signal.SIGTERM, _stop)
    _report(predict_files(tapetum.load(model), inputs, out, options), out)


def darken(
    inputs: Inputs,
    out: Out,
    stops: Annotated[float, Option(help="Each stop halves the light. 4 is a dim room.")],
    bands: Bands = None,
) -> None:
    """Darken pictures with the camera model."""
    check_stops(stops)
    from tapetum.inference.files import darken_files

    _report(darken_files(inputs, out, stops, parsed_bands(bands)), out)


def _stop(*_: object) -> None:
    raise Interrupted("Predicting stopped.")


def _report(outcome: "Outcome", out: Path) -> None:
    done, failed = len(outcome.records), len(outcome.failures)
    for note, count in outcome.notes.items():
        print(f"{_files(count)}: {note}")
    if done:
        earlier = f" An earlier run did {outcome.earlier:,} of them." * bool(outcome.earlier)
        print(f"The results of {_files(done)} are in {out}.{earlier}")
    if failed:
        summary = [f"{_files(failed)} of {done + failed:,} failed."] * (done + failed > 1)
        raise UserError("\n".join(summary + outcome.failures))


def _files(count: int) -> str:
    return f"{count:,} file{'s' * (count > 1)}"
