"""`tapetum ui`."""

import os
import socket
import subprocess
import sys
from typing import Annotated

from typer import Option

from tapetum.core.errors import UserError

HOST = "127.0.0.1"


def ui(port: Annotated[int, Option(min=1, max=65535, help="The port to serve on.")] = 5000) -> None:
    """Serve MLflow's pages for this workspace's runs, to this machine alone."""
    from tapetum.workflow.configuration import profile_names
    from tapetum.workflow.store import open_store

    client, experiment = open_store(profile_names()[0])
    page = f"#/experiments/{experiment}/runs?workflowType=machine_learning"
    if client.tracking_uri.startswith("http"):
        print(f"The runs are on the server in MLFLOW_TRACKING_URI, at /{page}")
        return
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise UserError(f"Cannot serve on port {port}. Choose another with --port.") from error
    print(f"Open http://{HOST}:{port}/{page}", flush=True)
    server = ["server", "--backend-store-uri", client.tracking_uri, "--workers", "1"]
    server += ["--host", HOST, "--port", str(port), "--uvicorn-opts", "--log-level warning"]
    environment = os.environ | {
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "PYTHONWARNINGS": "ignore",
    }
    command = [sys.executable, "-m", "mlflow", *server]
    if os.name == "nt":  # where a process cannot become another
        sys.exit(subprocess.call(command, env=environment))
    os.execve(sys.executable, command, environment)
