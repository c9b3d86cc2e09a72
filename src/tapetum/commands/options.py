"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tapetum.core.errors import UserError
from tapetum.data.settings import MOST_STOPS, ReadingSettings

ModelPath = Annotated[Path, Argument(help="A .safetensors file, or models:/NAME@champion.")]
Inputs = Annotated[list[Path], Argument(help="Pictures, scenes, videos, or folders of them.")]
Out = Annotated[Path, Option(help="The folder to write to.")]
Ignore = Annotated[int | None, Option(help="The void value in masks, besides 255.")]
DatasetPath = Annotated[Path, Argument(help="A dataset's folder, label file or archive.")]
Bands = Annotated[str | None, Option(help="A raster's red, green and blue, such as 3,2,1.")]
MinScore = Annotated[float, Option(min=0, max=1, help="Drop objects that score less.")]
AsJSON = Annotated[bool, Option("--json", help="Print everything as one object.")]
ProfileName = Annotated[str | None, Option("--profile", help="By default, the root dvc.yaml's.")]


def chosen_profile(name: str | None) -> str:
    from tapetum.workflow.configuration import profile_names

    names = profile_names()
    if name and name not in names:
        raise UserError(f"There is no profile {name}. Use one of: {', '.join(names)}.")
    return name or names[0]


def parsed_bands(text: str | None) -> tuple[int, ...] | None:
    try:
        return (
            ReadingSettings("photos", bands=tuple(map(int, text.split(",")))).bands
            if text
            else None
        )
    except ValueError:
        raise UserError(f"--bands is {text!r}. Give one or three numbers, as in 3,2,1.") from None


def check_stops(stops: float) -> float:
    if not 0 <= stops <= MOST_STOPS:
        raise UserError(f"--stops has {stops:g}. Give a number from 0 to {MOST_STOPS}.")
    return stops
