"""The `tapetum` command."""

import ctypes
import os
import platform
import sys
from pathlib import Path

import typer

from tapetum.commands import evaluate, init, pictures, pipeline, ui, unpack
from tapetum.core.errors import UserError

app = typer.Typer(
    help="Segmentation in the dark: label by day, run at night.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(init.init)
app.command()(pictures.predict)
app.command()(evaluate.evaluate)
app.command()(pictures.darken)
app.command()(unpack.unpack)
app.command()(ui.ui)
app.command()(pipeline.sync)
app.command(hidden=True)(pipeline.stage)


def main() -> None:
    quiet = Path(__file__).parents[1] / "pipelines" / "logging.yml"
    os.environ.setdefault("KEDRO_LOGGING_CONFIG", str(quiet))
    _keep_freed_memory()
    try:
        app(prog_name="tapetum")
    except (UserError, OSError) as error:
        sys.exit(f"Error: {error}")


def _keep_freed_memory() -> None:
    """glibc returns large tensors to the system after each step, and faults them in again."""
    if sys.platform == "linux" and platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(trim_threshold, 2**30)
        ctypes.CDLL(None).mallopt(mmap_threshold, 2**28)
