"""Fill in from files what MLflow lacks, since a stage restored from DVC's cache logs nothing."""

from pathlib import Path
from typing import Any

from mlflow.exceptions import MlflowException

from tapetum.core.errors import UserError
from tapetum.core.files import file_digest, value_digest
from tapetum.workflow.job import Curve, prune
from tapetum.workflow.tracking import PUBLISHED_TAG, Run


def publish(profile: str, summary: str, models: dict[str, dict[str, Any]]) -> None:
    print(f"{summary}\nModels: data/{profile}/models. Scores and pictures: reports/{profile}.")
    try:
        for results in models.values():
            _publish_model(profile, **results)
    except MlflowException as error:
        raise UserError(
            f"The results are safe, but MLflow failed. Mend it and rerun. {error}"
        ) from error
    print("Compare runs with `tapetum ui`.")


def _publish_model(
    profile: str,
    record: dict[str, Any],
    curve: Curve,
    scores: dict[str, Any] | None = None,
    audits: dict[str, Any] | None = None,
    sheets: dict[str, Path] | None = None,
) -> None:
    prune(record["key"])
    numbers, pictures = (scores or {}) | {"audit": audits or {}}, list((sheets or {}).values())
    digest = value_digest([numbers, [file_digest(picture) for picture in pictures]])
    run = Run(profile, record)
    if run.is_deleted or (run.published == digest and run.is_finished):
        return
    run.log_curve(curve)
    run.log_scores(numbers)
    if scores:
        run.client.log_dict(run.id, scores, "scores.json")
    for picture in pictures:
        run.client.log_artifact(run.id, str(picture))
    if not run.is_finished:
        run.client.set_terminated(run.id)
    run.client.set_tag(run.id, PUBLISHED_TAG, digest)
