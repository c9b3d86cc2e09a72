"""The batch scripts."""

import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from tapetum.core.interruption import EXIT_STATUS
from tapetum.workflow.cluster.settings import Cluster, Resources


def stage_script(cluster: Cluster, resources: Resources, words: Sequence[str], status: Path) -> str:
    """`words` are Python's arguments. A stage that saved its work and stopped is queued again.

    A job that is being cancelled gets the same signal, but is by then no longer RUNNING.
    """
    python = f"{cluster.container} python" if cluster.container else shlex.quote(sys.executable)
    return f"""\
{_opening(cluster, status)}
export HF_HUB_OFFLINE=1 OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK
export TAPETUM_NODES={resources.nodes} TAPETUM_DEVICES={max(resources.gpus, 1)}
export TAPETUM_FIRST_NODE=$SLURMD_NODENAME:$((20000 + SLURM_JOB_ID % 10000))
set +e
srun --cpus-per-task="$SLURM_CPUS_PER_TASK" --kill-on-bad-exit {python} {shlex.join(words)}
status=$?
if [[ $status == {EXIT_STATUS} && $(squeue -h -o %T -j "$SLURM_JOB_ID") == RUNNING ]]; then
    scontrol requeue "$SLURM_JOB_ID"
fi
exit $status
"""


def closing_script(cluster: Cluster, words: Sequence[str], status: Path) -> str:
    """It needs git and DVC, so it runs outside any container."""
    return f"{_opening(cluster, status)}\n{shlex.join([sys.executable, *words])}\n"


def tick_script(
    cluster: Cluster, words: Sequence[str], status: Path, again: Sequence[str], script: Path
) -> str:
    """Its first act is to queue itself `again`, a day on, so that no later fault ends the schedule.

    The tick then moves that job to its proper time.
    """
    submit = shlex.join(["sbatch", "--parsable", "--begin=now+1day", *again, str(script)])
    succession = f"""\
next=$(
    for name in ${{!SLURM_*}}; do [[ $name == SLURM_CONF* ]] || unset "$name"; done
    for pause in 10 60 300 0; do
        [[ -e {shlex.quote(str(script))} ]] || break
        {submit} && break
        sleep $pause
    done
)
"""
    command = shlex.join([sys.executable, *words])
    return f'{_opening(cluster, status, succession)}\n{command} --successor "${{next%%;*}}"\n'


def _opening(cluster: Cluster, status: Path, first: str = "") -> str:
    return f"""\
#!/bin/bash
trap : TERM  # which is for the stage, and this script must outlast it
ended() {{ echo $? >{shlex.quote(str(status.absolute()))}; }}
trap ended EXIT
{first}set -e
cd {shlex.quote(str(Path.cwd()))}
{cluster.prologue}"""
