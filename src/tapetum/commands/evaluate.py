"""`tapetum evaluate`."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

from typer import Option

import tapetum
from tapetum.commands.options import (
    AsJSON,
    Bands,
    DatasetPath,
    Ignore,
    ModelPath,
    check_stops,
    parsed_bands,
)
from tapetum.core.errors import UserError
from tapetum.data.settings import LABELS
from tapetum.evaluation.protocols import ProtocolName

if TYPE_CHECKING:
    from tapetum.data.dataset import Dataset


def evaluate(
    model: ModelPath,
    path: DatasetPath,
    ignore: Ignore = None,
    bands: Bands = None,
    stops: Annotated[str, Option(help="Darkness levels to simulate, such as 0,2,4.")] = "",
    public: Annotated[str | None, Option(help="PATH is this public dataset, as published.")] = None,
    protocol: Annotated[ProtocolName | None, Option(help="Its cap and size bands for AP.")] = None,
    as_json: AsJSON = False,
) -> None:
    """Score a model on a dataset's validation split, or on all of it if there is just one."""
    try:
        levels = [check_stops(float(level)) for level in stops.split(",") if level.strip()]
    except ValueError:
        raise UserError(f"--stops is {stops!r}. Give numbers with commas, as in 0,2,4.") from None

    from tapetum.evaluation.summary import by_class, summary
    from tapetum.inference import scoring

    predictor = tapetum.load(model)
    with TemporaryDirectory() as work:
        if public:
            dataset = _read_public(public, path, Path(work), predictor.kind)
        else:
            dataset = scoring.read_for_scoring(predictor, path, ignore, parsed_bands(bands))
        scores = scoring.evaluate(predictor, dataset, levels, [protocol] if protocol else [])
    if as_json:
        print(json.dumps(scores, indent=2))
    else:
        table = summary({model.stem: scores | {"dataset": path.name}})
        print(table, by_class(scores), *scores.get("notes", ()), sep="\n")


def _read_public(name: str, path: Path, work: Path, model: str) -> "Dataset":
    from tapetum.data.public.catalogue import public_datasets
    from tapetum.data.public.reading import read_public
    from tapetum.workflow.downloads import files_in

    kind = LABELS.get(model, "pairs" if model == "enhancer" else None)
    fitting = [each for each, public in public_datasets().items() if public.kind == kind]
    if name not in fitting:
        raise UserError(f"--public is {name}. This model takes: {', '.join(fitting) or 'none'}.")
    if not path.exists():
        raise UserError(f"{path} does not exist. Check the path.")
    return read_public(name, files_in([path], public_datasets()[name].source, work), work)
