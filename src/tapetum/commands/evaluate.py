"""`tapetum evaluate`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import tapetum
from tapetum.commands.options import Ignore, ModelPath, check_stops
from tapetum.core.errors import UserError


def evaluate(
    model: ModelPath,
    path: Annotated[Path, Argument(help="A dataset's folder or annotation file.")],
    ignore: Ignore = None,
    stops: Annotated[str, Option(help="Darkness levels to simulate, such as 0,2,4.")] = "",
    as_json: Annotated[bool, Option("--json", help="Print all scores as one object.")] = False,
) -> None:
    """Score a model on a dataset's validation split, or on all of it if there is just one."""
    try:
        levels = [check_stops(float(level)) for level in stops.split(",") if level.strip()]
    except ValueError:
        raise UserError(f"--stops is {stops!r}. Give numbers with commas, as in 0,2,4.") from None

    from tapetum.evaluation.summary import by_class, summary
    from tapetum.inference import scoring

    predictor = tapetum.load(model)
    scores = scoring.evaluate(predictor, scoring.read_for_scoring(predictor, path, ignore), levels)
    if as_json:
        print(json.dumps(scores, indent=2))
    else:
        table = summary({model.stem: scores | {"dataset": path.name}})
        print(table, by_class(scores), *scores.get("notes", ()), sep="\n")
