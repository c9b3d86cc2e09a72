"""Fill in from files what MLflow lacks, since a stage restored from DVC's cache logs nothing."""

from pathlib import Path
from typing import Any

from tapetum.core.files import file_digest, value_digest, waiting_for, write_text
from tapetum.pipelines.plan import WORKSPACE, Plan
from tapetum.workflow import store
from tapetum.workflow.workspace import plain_name


def publish(
    plan: Plan,
    workspace: str | None,
    promotion: dict[str, Any],
    summary: str = "",
    models: dict[str, dict[str, Any]] | None = None,
) -> None:
    """Results in a snapshot get their runs, but only the workspace's own are registered."""
    profile, is_current = plan.profile, plan.root == WORKSPACE
    if summary and is_current:
        print(summary)
    trained = {name: results for name, results in (models or {}).items() if "record" in results}
    prefix = f"{workspace or plain_name(Path.cwd())}-{profile}" if is_current else None
    news = value_digest([prefix, {name: _contents(each) for name, each in trained.items()}])
    stamp = store.FOLDER / f"{profile}.published"
    with waiting_for(store.FOLDER / "publish.lock"):  # SQLite takes one node at a time
        state = store.local_state()
        if not (state and stamp.exists() and stamp.read_text() == f"{news} {state}"):
            from tapetum.pipelines.publishing import publish_models  # MLflow is slow to import

            publish_models(plan, prefix, promotion, trained)
            write_text(stamp, f"{news} {store.local_state()}")
    if is_current:
        print(f"Models: data/{profile}/models\nReport: reports/{profile}/index.html")
        print("Compare runs with `tapetum ui`.")


def _contents(results: dict[str, Any]) -> dict[str, Any]:
    return results | {"sheets": list(map(file_digest, results.get("sheets", {}).values()))}
