"""Where MLflow keeps runs: SQLite in the workspace, unless MLFLOW_TRACKING_URI says otherwise."""

import logging
import os
import sqlite3
from contextlib import closing
from pathlib import Path

from filelock import FileLock

from mlflow import MlflowClient

FOLDER = Path("mlflow")
DATABASE = FOLDER / "mlflow.db"


def local_uri() -> str:
    return f"sqlite:///{DATABASE.absolute().as_posix()}"


def open_store(profile: str) -> tuple[MlflowClient, str]:
    """A client, and the id of the profile's experiment, which is made if need be."""
    logging.getLogger("mlflow").setLevel(logging.WARNING)
    logging.getLogger("alembic").setLevel(logging.WARNING)
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")  # the default waits minutes
    uri = os.environ.get("MLFLOW_TRACKING_URI") or local_uri()
    name = os.environ.get("MLFLOW_EXPERIMENT_NAME") or f"tapetum-{profile}"
    artifacts = None if uri.startswith("http") else (FOLDER / "artifacts").absolute().as_uri()
    FOLDER.mkdir(exist_ok=True)
    with FileLock(FOLDER / "store.lock"):  # the first use of a SQLite store races
        client = MlflowClient(uri)
        experiment = client.get_experiment_by_name(name)
        if experiment is None:
            tags = {"mlflow.experimentKind": "custom_model_development"}
            return client, client.create_experiment(name, artifacts, tags)
        if experiment.lifecycle_stage == "deleted":
            client.restore_experiment(experiment.experiment_id)
        if artifacts and uri == local_uri() and experiment.artifact_location != artifacts:
            _follow_move(experiment.artifact_location, artifacts)
        return client, experiment.experiment_id


def _follow_move(old: str, new: str) -> None:
    """MLflow stores absolute paths, and has no call to change them when a workspace is moved."""
    with closing(sqlite3.connect(DATABASE)) as database, database:
        for table, column in {"experiments": "artifact_location", "runs": "artifact_uri"}.items():
            database.execute(f"UPDATE {table} SET {column} = replace({column}, ?, ?)", (old, new))
