"""One MLflow run for each trained model. Logging twice what it already has changes nothing."""

import re
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from mlflow.entities import Metric, Param, ViewType

from tapetum.workflow.store import open_store

ID_TAG, PUBLISHED_TAG = "tapetum.id", "tapetum.published"

Curve = Sequence[Mapping[str, float]]


class Run:
    def __init__(self, profile: str, record: Mapping[str, Any]) -> None:
        """Find or start the run of a record with an `id`, `model`, `kind` and `parameters`."""
        self.client, experiment = open_store(profile)
        query = f"tags.`{ID_TAG}` = '{record['id']}'"
        if found := self.client.search_runs([experiment], query, ViewType.ALL, max_results=1):
            run = found[0]
        else:
            tags = {ID_TAG: record["id"], "model": record["model"], "kind": record["kind"]}
            name = f"{record['model']}-{record['id'][:6]}"
            run = self.client.create_run(experiment, tags=tags, run_name=name)
        self.id, self.published = run.info.run_id, run.data.tags.get(PUBLISHED_TAG, "")
        self.is_deleted = run.info.lifecycle_stage == "deleted"
        self.is_finished = run.info.status == "FINISHED"
        if not run.data.params and not self.is_deleted:
            parameters = [Param(key, str(value)) for key, value in _flat(record["parameters"])]
            self.client.log_batch(self.id, params=parameters)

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
        """Every number by its path, and each score against whole stops of darkness as a curve."""
        values = [
            (key, value, 0) for key, value in _flat(scores, "/") if type(value) in {int, float}
        ]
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


def _flat(values: Mapping[str, Any], joint: str = ".") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        name = re.sub(r"[^\w -]", "_", key)[:100] or "_"  # MLflow refuses most other signs
        if isinstance(value, Mapping):
            yield from ((f"{name}{joint}{inner}", leaf) for inner, leaf in _flat(value, joint))
        else:
            yield name, value
