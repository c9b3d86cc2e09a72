"""The batch scripts. `words` are Python's arguments, and a job's files are `stem` with a suffix."""

import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from tapetum.workflow.cluster.settings import Cluster, Resources


def stage_script(cluster: Cluster, resources: Resources, words: Sequence[str], stem: Path) -> str:
    """A stage that saved its work and stopped is queued again.

    A job that is being cancelled gets the same signal, but is by then no longer RUNNING.
    """
    python = f"{cluster.container} python" if cluster.container else shlex.quote(sys.executable)
    return f"""\
{_opening(stem)}
{_prologue(cluster)}
export HF_HUB_OFFLINE=1 OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK
export TAPETUM_NODES={resources.nodes} TAPETUM_DEVICES={max(resources.gpus, 1)}
export TAPETUM_FIRST_NODE=$SLURMD_NODENAME:$((20000 + SLURM_JOB_ID % 10000))
rm -f "$stem.stopped" "$stem.failed"
srun --export=ALL -c "$SLURM_CPUS_PER_TASK" --kill-on-bad-exit {python} {shlex.join(words)}
status=$?
if [[ -e $stem.stopped && ! -e $stem.failed ]]; then
    [[ $(squeue -h -o %T -j "$SLURM_JOB_ID") == RUNNING ]] && scontrol requeue "$SLURM_JOB_ID"
fi
exit $status
"""


def closing_script(cluster: Cluster, first: Sequence[str], last: Sequence[str], stem: Path) -> str:
    """It needs git and DVC, so it runs outside any container. Only `last`'s status counts."""
    return f"""\
{_opening(stem, cluster.on_failure)}
{_prologue(cluster)}
{shlex.join([sys.executable, *first])}
{shlex.join([sys.executable, *last])}
"""


def tick_script(cluster: Cluster, words: Sequence[str], stem: Path, options: Sequence[str]) -> str:
    """Its first act is to queue itself again, a day on, so that no later fault ends the schedule.

    The tick then moves that job to its proper time.
    """
    return f"""\
{_opening(stem, cluster.on_failure)}
next=$(
    for name in ${{!SLURM_*}}; do [[ $name == SLURM_CONF* ]] || unset "$name"; done
    for pause in 10 60 300 0; do
        [[ -e $stem.sh ]] || break
        sbatch --parsable --begin=now+1day {shlex.join(options)} "$stem.sh" && break
        sleep $pause
    done
)
{_prologue(cluster)}
{shlex.join([sys.executable, *words])} --successor "${{next%%;*}}"
"""


def _opening(stem: Path, on_failure: str = "") -> str:
    return f"""\
#!/bin/bash
stem={shlex.quote(str(stem.absolute()))}
on_failure={shlex.quote(on_failure)}
ended() {{
    echo $1 >"$stem.status"
    [[ $1 == 0 || ! $on_failure ]] && return
    {{ echo "Tapetum failed. $stem.log ends:"; tail -n 20 "$stem.log"; }} | sh -c "$on_failure"
}}
trap 'ended $?' EXIT
trap : TERM  # which is for the stage, and this script must outlast it"""


def _prologue(cluster: Cluster) -> str:
    return f"set -e\ncd {shlex.quote(str(Path.cwd()))}\n{cluster.prologue}\nset +e"
