"""`tapetum unpack`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from tapetum.commands.options import Out
from tapetum.core.errors import UserError


def unpack(
    dataset: Annotated[Path, Argument(help="A folder in data/<profile>/datasets.")], out: Out
) -> None:
    """Write a prepared, darkened or model-labelled dataset as pictures, with COCO JSON or masks."""
    from tapetum.data.pack import read_pack
    from tapetum.data.writing import write_dataset

    if out.exists():
        raise UserError(f"{out} exists. Give --out a new folder.")
    packed = read_pack(dataset)
    write_dataset(packed, out)
    print(packed.describe(str(out)))
