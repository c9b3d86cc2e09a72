"""A table's chart."""

import matplotlib
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from tapetum.workflow.tables.cells import Seeds, on_dataset
from tapetum.workflow.tables.settings import TableEntry


def chart(table: TableEntry, cells: pd.DataFrame, seeds: Seeds) -> Image.Image:
    with matplotlib.rc_context({"text.parse_math": False}):
        figure = Figure((11 if table.chart == "classes" else 5.5, 4), dpi=130, layout="constrained")
        axes = figure.subplots()
        if table.chart == "classes":
            _by_class(axes, table, seeds)
        else:
            _sweep(axes, cells[cells.model.notna()])
        axes.set_title(table.title)
        axes.grid(axis="y", alpha=0.3)
        axes.set_axisbelow(True)
        pixels, size = FigureCanvasAgg(figure).print_to_buffer()
    return Image.frombytes("RGBA", size, pixels).convert("RGB")


def _sweep(axes: Axes, cells: pd.DataFrame) -> None:
    cells = cells[cells.column == cells.column.iloc[0]]
    places = range(len(cells))
    axes.errorbar(places, cells.ours, cells.spread.fillna(0), marker="o", capsize=4)
    labels = [cell.row + "\n(missing)" * (not cell.seeds) for cell in cells.itertuples()]
    axes.set_xticks(places, labels)
    axes.set(xlim=(-0.5, len(cells) - 0.5), ylabel=f"{cells.column.iloc[0]} (%)")


def _by_class(axes: Axes, table: TableEntry, seeds: Seeds) -> None:
    """A class has `iou` where the model has `miou`."""
    key = next(iter(table.scores.values())).replace("miou", "iou")
    bars = {}
    for result in table.results:
        runs = [each.get("by_class", {}) for each in on_dataset(result, seeds)]
        values = pd.DataFrame([{c: run[c].get(key) for c in run} for run in runs], dtype=float)
        bars[result.row + " (missing)" * (not runs)] = 100 * values.mean()
    frame = pd.concat(bars, axis=1)
    if frame.empty:
        axes.text(0.5, 0.5, "missing", ha="center")
        return
    frame.plot.bar(ax=axes, width=0.8, ylabel=f"{key.replace('iou', 'IoU')} (%)")
    axes.set_xticks(range(len(frame)), frame.index, rotation=40, ha="right")
