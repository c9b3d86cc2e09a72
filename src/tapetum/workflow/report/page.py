"""Fill page.html. Every name is escaped, and every picture lies in the page itself."""

from collections.abc import Collection, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
import yaml
from markdown_it import MarkdownIt

from tapetum.evaluation.findings import TITLES, Findings
from tapetum.evaluation.summary import darkness_rows
from tapetum.workflow.report import charts


def page(profile: str, models: Mapping[str, Any], nights: Collection[str], **more: Any) -> str:
    """`models` holds each training's `record`, `curve`, `scores`, `sheets` and `audits`."""
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {
        "figure": lambda value: "none" if value is None else f"{value:.3f}",
        "embedded": charts.embedded,
        "loss_chart": charts.loss_chart,
        "darkness_chart": _darkness_chart,
        "markdown": MarkdownIt("commonmark", {"html": False})
        .enable("table")
        .disable("image")
        .render,
        "yaml": lambda values: yaml.safe_dump(values, sort_keys=False, default_flow_style=None),
    }
    scored = {
        name: Findings(each["scores"], nights) for name, each in models.items() if "scores" in each
    }
    template = environment.from_string(Path(__file__).with_suffix(".html").read_text("utf-8"))
    return template.render(
        profile=profile,
        models=models,
        scored=dict(sorted(scored.items(), key=lambda item: item[1].main == "psnr")),
        titles=TITLES,
        version=version("tapetum"),
        **more,
    )


def _darkness_chart(findings: Findings) -> str:
    main, first = findings.main, findings.scores["dataset"]
    points = [(row["stops"], row.get(main, 0)) for row in darkness_rows(findings.scores)]
    nights = {line.dataset: line.scores.get(main, 0) for line in findings.lines("night")}
    return charts.darkness_chart(first, points, nights, TITLES[main])
