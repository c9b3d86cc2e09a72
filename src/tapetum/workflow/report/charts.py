"""The report's pictures, as addresses that hold them."""

import base64
from collections.abc import Mapping, Sequence
from io import BytesIO
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

STYLE: Any = {"svg.hashsalt": "tapetum", "font.size": 9}
STYLE |= {"axes.spines.top": False, "axes.spines.right": False, "legend.frameon": False}


def embedded(file: Path) -> str:
    return _address("png" if file.suffix == ".png" else "jpeg", file.read_bytes())


def darkness_chart(
    dataset: str, points: Sequence[tuple[float, float]], nights: Mapping[str, float], title: str
) -> str:
    with matplotlib.rc_context(STYLE):
        axes = (figure := _figure()).subplots()
        axes.plot(*zip(*points, strict=True), marker="o", label=f"{dataset}, simulated")
        for name, score in nights.items():
            axes.axhline(score, color="black", linestyle="--", label=f"{name}, real night")
        axes.set(xlabel="stops darker (each halves the light)", ylabel=title, ylim=(0, None))
        axes.legend(loc="lower left")
        return _drawn(figure)


def loss_chart(curve: Sequence[Mapping[str, float]]) -> str:
    """The total in black, over its terms."""
    with matplotlib.rc_context(STYLE):
        axes = (figure := _figure()).subplots()
        axes.set_prop_cycle(color=matplotlib.color_sequences["tab20"])
        for name in (name for name in curve[0] if name not in {"step", "rate"}):
            style = {"color": "black", "linewidth": 2} if name == "loss" else {"linewidth": 1}
            axes.plot("step", name, data={k: [row[k] for row in curve] for k in curve[0]}, **style)
        axes.set(xlabel="step", yscale="log")
        figure.legend(loc="outside right upper", fontsize=7)
        return _drawn(figure)


def _figure() -> Figure:
    return Figure((5.4, 3.1), layout="constrained")


def _drawn(figure: Figure) -> str:
    figure.axes[0].grid(alpha=0.25)
    figure.savefig(file := BytesIO(), format="svg", metadata={"Date": None})
    return _address("svg+xml", file.getvalue())


def _address(kind: str, data: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
