"""The `tapetum` command."""

import os
import sys
from pathlib import Path

import typer

from tapetum.commands import check, cluster, evaluate, export, init, pictures, pipeline, ui, unpack
from tapetum.core.errors import UserError, without_logins
from tapetum.core.interruption import EXIT_STATUS, Interrupted
from tapetum.core.memory import keep_freed_memory

app = typer.Typer(
    help="Segmentation in the dark: label by day, run at night.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(init.init)
app.command()(check.check)
app.command()(pictures.predict)
app.command()(evaluate.evaluate)
app.command()(pictures.darken)
app.command()(export.export)
app.command()(unpack.unpack)
app.command()(ui.ui)
app.command()(pipeline.sync)
app.command()(pipeline.report)
app.command()(cluster.submit)
app.command()(cluster.schedule)
app.command()(cluster.tick)
app.command()(pipeline.promote)
app.command(hidden=True)(pipeline.stage)
app.command(hidden=True)(cluster.job)


def main() -> None:
    quiet = Path(__file__).parents[1] / "pipelines" / "logging.yml"
    os.environ.setdefault("KEDRO_LOGGING_CONFIG", str(quiet))
    os.environ.setdefault("GDAL_CACHEMAX", "256")  # megabytes; the default grows with the machine
    keep_freed_memory()
    try:
        app(prog_name="tapetum")
    except (UserError, OSError) as error:
        sys.exit(f"Error: {without_logins(error)}")
    except Interrupted as stop:
        print(f"{stop} Run again to go on from there.", file=sys.stderr)
        sys.exit(EXIT_STATUS)
