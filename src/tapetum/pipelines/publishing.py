"""Give each trained model its MLflow run, its registered version and its verdict."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

from mlflow.exceptions import MlflowException

from tapetum.core.errors import UserError
from tapetum.core.files import file_digest, value_digest
from tapetum.evaluation.scorer import Scores
from tapetum.evaluation.summary import headlines
from tapetum.pipelines.plan import Plan
from tapetum.workflow.promotion import Trial, judge
from tapetum.workflow.registry import register
from tapetum.workflow.tracking import PUBLISHED_TAG, Curve, Run


def publish_models(
    plan: Plan, prefix: str | None, promotion: dict[str, Any], models: dict[str, dict[str, Any]]
) -> None:
    """With a `prefix` for their names, models that are finished are registered too."""
    try:
        for name, results in models.items():
            is_finished = "scores" in results or f"evaluate_{name}" not in plan.stages
            registered = f"{prefix}-{name}" if prefix and is_finished else None
            _publish_model(plan, registered, promotion, **results)
    except MlflowException as error:
        raise UserError(
            f"The results are safe, but MLflow failed. Mend it and rerun. {error}"
        ) from error


def _publish_model(
    plan: Plan,
    registered: str | None,
    promotion: dict[str, Any],
    record: dict[str, Any],
    curve: Curve,
    scores: Scores | None = None,
    audits: dict[str, Any] | None = None,
    sheets: dict[str, Path] | None = None,
) -> None:
    numbers, pictures = (scores or {}) | {"audit": audits or {}}, list((sheets or {}).values())
    digest = value_digest([numbers, [file_digest(picture) for picture in pictures]])
    run = Run(plan.profile, record)
    if run.is_deleted:
        return
    if run.published.partition(" ")[0] != digest or not run.is_finished:
        run.log_curve(curve)
        run.log_scores(numbers)
        if scores:
            run.client.log_dict(run.id, scores, "scores.json")
        for picture in pictures:
            run.client.log_artifact(run.id, str(picture))
        if not run.is_finished:
            run.client.set_terminated(run.id)
        run.client.set_tag(run.id, PUBLISHED_TAG, digest)
    if registered and run.published != f"{digest} {registered}":
        _register(plan, run, registered, promotion, record, scores)
        run.client.set_tag(run.id, PUBLISHED_TAG, f"{digest} {registered}")


def _register(
    plan: Plan,
    run: Run,
    name: str,
    promotion: dict[str, Any],
    record: dict[str, Any],
    scores: Scores | None,
) -> None:
    parameters = record["parameters"]
    tags = {
        "kind": record["kind"],
        "classes": value_digest(record["classes"]),
        "data_version": value_digest(parameters["inputs"]),
        "code_version": f"{version('tapetum')}+{parameters['code']}",
    }
    file = plan.path(f"{plan.profile}.{record['model']}.model")
    new = register(run, name, file, tags | headlines(scores or {}))
    verdict = "not scored"
    if scores:
        verdict = judge(run.client, new, _trial(plan, record["model"], **promotion), scores)
    print(f"models:/{name}/{new.version} is {verdict}.")


def _trial(plan: Plan, model: str, margin: float, night: str) -> Trial:
    section = plan.sections[f"evaluate_{model}"]
    settings = section["settings"]
    dataset = night if night in settings["score_on"] else settings["score_on"][0]
    stops = [] if dataset == night else settings["stops"]
    pack = plan.path(f"{plan.profile}.{dataset}.pack")
    return Trial(dataset, pack, stops, settings["protocols"], margin, section["code"])
