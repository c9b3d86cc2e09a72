"""One MLflow run for each trained model. Logging twice what it already has changes nothing."""

import re
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from mlflow.entities import Metric, Param, ViewType

from tapetum.core.errors import some
from tapetum.evaluation.summary import headlines
from tapetum.workflow.store import open_store

ID_TAG, PUBLISHED_TAG = "tapetum.id", "tapetum.published"
NUMBER_TAG = "tapetum.number"

Curve = Sequence[Mapping[str, float]]


class Run:
    def __init__(self, profile: str, record: Mapping[str, Any]) -> None:
        """Find or start the run of a record with an `id`, `model`, `kind` and `parameters`."""
        self.client, experiment = open_store(profile)
        parameters = {key: str(value) for key, value in _flat(record["parameters"])}
        query = f"tags.`{ID_TAG}` = '{record['id']}'"
        if found := self.client.search_runs([experiment], query, ViewType.ALL, max_results=1):
            run = found[0]
        else:
            tags = {ID_TAG: record["id"], "model": record["model"], "kind": record["kind"]}
            earlier = self.client.search_runs(
                [experiment], f"tags.model = '{record['model']}'", max_results=1
            )
            name, more = _introduction(record["model"], parameters, earlier[0] if earlier else None)
            run = self.client.create_run(experiment, tags=tags | more, run_name=name)
        self.id, self.published = run.info.run_id, run.data.tags.get(PUBLISHED_TAG, "")
        self.is_deleted = run.info.lifecycle_stage == "deleted"
        self.is_finished = run.info.status == "FINISHED"
        if not run.data.params and not self.is_deleted:
            self.client.log_batch(self.id, params=[Param(*each) for each in parameters.items()])

    def log_curve(self, curve: Curve) -> None:
        last = max(
            (m.step for m in self.client.get_metric_history(self.id, "train/loss")), default=0
        )
        self._log(
            [
                (f"train/{name}", value, int(row["step"]))
                for row in curve
                for name, value in row.items()
                if row["step"] > last and name != "step"
            ]
        )

    def log_scores(self, scores: Mapping[str, Any]) -> None:
        """Few enough to take in at a glance. Scores against whole stops of darkness are curves."""
        chosen: dict[str, Any] = {
            "also": {name: headlines(each) for name, each in scores.get("also", {}).items()},
            "per_class": {
                name: each.get("mask_ap", each.get("iou"))
                for name, each in scores.get("by_class", {}).items()
            },
            "audit": {name: _floats(each) for name, each in scores.get("audit", {}).items()},
        }
        chosen |= {key: scores.get(key) for key in ("dark_mean", "dark_share")} | _floats(scores)
        values = [(key, value, 0) for key, value in _flat(chosen, "/") if value is not None]
        for stops, level in scores.get("by_darkness", {}).items():
            if stops.isdecimal():
                values += [
                    (f"{k}_by_stops", v, int(stops)) for k, v in level.items() if k != "simulated"
                ]
        self._log(values)

    def _log(self, values: Sequence[tuple[str, float, int]]) -> None:
        now = int(time.time() * 1000)
        self.client.log_batch(
            self.id, [Metric(key, value, now, step) for key, value, step in values]
        )


def _introduction(model: str, parameters: dict[str, str], last: Any) -> tuple[str, dict[str, str]]:
    """A run's name and tags: its number, and how it differs from its model's last run."""
    if not last:
        return f"{model}-1", {NUMBER_TAG: "1"}
    number, before = int(last.data.tags.get(NUMBER_TAG, 1)) + 1, last.data.params
    changed = [
        key for key in parameters | before if before and before.get(key) != parameters.get(key)
    ]
    settings = [key for key in changed if key.partition(".")[0] not in {"code", "inputs"}]
    words = [f"{key.rpartition('.')[2]}={parameters.get(key)}" for key in settings]
    words += ["new code"] * ("code" in changed)
    words = words or ["new data"] * bool(changed) or ["again"]
    changes = [f"{key}: {before.get(key)} → {parameters.get(key)}" for key in changed]
    tags = {NUMBER_TAG: str(number), "changed": some(changes, 20)[:4000] or "nothing"}
    return f"{model}-{number} {some(list(dict.fromkeys(words)), 2)}"[:200], tags


def _floats(scores: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in scores.items() if type(value) is float and key != "stops"}


def _flat(values: Mapping[str, Any], joint: str = ".") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        name = re.sub(r"[^\w -]", "_", key)[:100] or "_"  # MLflow refuses most other signs
        if isinstance(value, Mapping):
            yield from ((f"{name}{joint}{inner}", leaf) for inner, leaf in _flat(value, joint))
        else:
            yield name, value
