"""`tapetum check`."""

import json
from pathlib import Path
from tempfile import mkdtemp
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from tapetum.commands.options import AsJSON, Bands, DatasetPath, Ignore, parsed_bands
from tapetum.core.errors import UserError
from tapetum.data.settings import DatasetKind, ReadingSettings

if TYPE_CHECKING:
    from tapetum.data.dataset import Dataset


def check(
    path: DatasetPath,
    ignore: Ignore = None,
    bands: Bands = None,
    kind: Annotated[DatasetKind | None, Option(help="If the folder holds several.")] = None,
    sheet: Annotated[Path | None, Option(help="A new JPEG for the labelled pictures.")] = None,
    as_json: AsJSON = False,
) -> None:
    """Show what training will see of a dataset. The exit status is 1 if it would refuse it."""
    from tapetum.data.census import census, described
    from tapetum.data.reading import survey

    if sheet and sheet.exists():
        raise UserError(f"{sheet} exists. Give --sheet a new file.")
    try:
        read = survey(path, kind, ignore, parsed_bands(bands))
    except UserError as error:
        if as_json:
            _print_json({"images": 0, "instances": 0, "classes": [], "problems": [str(error)]})
        raise
    seen = _as_training_sees(read)
    found = census(read, seen)
    if read.kind == "photos" and not kind:
        found["problems"].append("No labels were found, so these pictures can only be --night.")
    if seen.samples and (sheet or not as_json):
        sheet = sheet or Path(mkdtemp(prefix="tapetum-"), "labels.jpg")
        draw_labels(seen, sheet)
    if as_json:
        _print_json(found)
    else:
        print(described(found), *[f"Pictures with their labels: {sheet}"] * bool(sheet), sep="\n")
    if seen.faults:
        more = f" The list above has {len(seen.faults) - 1:,} more." * (len(seen.faults) > 1)
        raise UserError(f"Training would refuse this dataset. {seen.faults[0]}{more}")


def draw_labels(dataset: "Dataset", file: Path) -> None:
    from tapetum.core.files import replacing
    from tapetum.inference.drawing import label_sheet

    with replacing(file) as draft:
        label_sheet(dataset).save(draft, "JPEG", quality=90)


def _as_training_sees(read: "Dataset") -> "Dataset":
    from dataclasses import replace

    from tapetum.data.preparing import split

    try:
        return read if read.faults else split(read, ReadingSettings(read.kind))
    except UserError as error:
        return replace(read, faults=(str(error),))


def _print_json(found: dict[str, Any]) -> None:
    print(json.dumps(found, indent=2))
