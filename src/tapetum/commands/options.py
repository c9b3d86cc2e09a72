"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tapetum.core.errors import UserError
from tapetum.data.settings import MOST_STOPS

ModelPath = Annotated[Path, Argument(help="A .safetensors file, or models:/NAME@champion.")]
Inputs = Annotated[list[Path], Argument(help="Pictures, or folders of them.")]
Out = Annotated[Path, Option(help="The folder to write to.")]
Ignore = Annotated[int | None, Option(help="The void value in masks, besides 255.")]
ProfileName = Annotated[str | None, Option("--profile", help="By default, the root dvc.yaml's.")]


def chosen_profile(name: str | None) -> str:
    from tapetum.workflow.configuration import profile_names

    names = profile_names()
    if name and name not in names:
        raise UserError(f"There is no profile {name}. Use one of: {', '.join(names)}.")
    return name or names[0]


def check_stops(stops: float) -> float:
    if not 0 <= stops <= MOST_STOPS:
        raise UserError(f"--stops has {stops:g}. Give a number from 0 to {MOST_STOPS}.")
    return stops
