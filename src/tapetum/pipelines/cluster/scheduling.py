"""A schedule is a Slurm job that queues its own successor, as `scrontab` is often disabled."""

import math
import re
from datetime import datetime
from pathlib import Path

from cronsim import CronSim, CronSimError

from tapetum.core.errors import UserError
from tapetum.core.files import value_digest, write_text
from tapetum.pipelines.cluster.submission import JOBS
from tapetum.pipelines.dvc_commands import holding
from tapetum.pipelines.staleness import look
from tapetum.pipelines.weights import load_weights
from tapetum.workflow.cluster import scripts, slurm
from tapetum.workflow.cluster.settings import load_cluster

INTERVAL = re.compile(r"([1-9]\d{0,5}) ?([smhdw])")
UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}


def seconds_to_next(when: str, now: datetime) -> int:
    if interval := INTERVAL.fullmatch(when):
        return int(interval[1]) * UNITS[interval[2]]
    try:
        return math.ceil(next(CronSim(when, now)).timestamp() - now.timestamp())
    except (CronSimError, StopIteration):
        raise UserError(
            f"{when!r} is neither an interval, such as 12h or 7d, nor a cron expression that "
            "comes due, such as '0 3 * * MON'."
        ) from None


class Schedule:
    def __init__(self, profile: str) -> None:
        self.profile, self.job_name = profile, f"{profile}.tick.{value_digest(str(Path.cwd()))[:6]}"
        self.script, self.log, self.status, self.when = (
            JOBS / profile / f"tick.{kind}" for kind in ("sh", "log", "status", "when")
        )

    def start(self, when: str) -> None:
        """An interval's first tick is now. This replaces any earlier schedule."""
        wait = seconds_to_next(when, datetime.now()) * (not INTERVAL.fullmatch(when))
        slurm.require()
        cluster = load_cluster(self.profile)
        with holding(self.profile):  # here, as ticks run on nodes that may have no internet
            _, stages = look(self.profile, fetch="all")
            load_weights(stages)
        options = slurm.options_for(
            cluster.resources("tick"), self.job_name, self.log, cluster.mail
        )
        options += ["--dependency=singleton", "--no-requeue", f"--chdir={Path.cwd()}"]
        words = ["-m", "tapetum", "tick", "--slurm", "--profile", self.profile]
        script = scripts.tick_script(cluster, words, self.script.with_suffix(""), options)
        self.cancel()
        write_text(self.when, when)
        write_text(self.script, script)
        slurm.submit(self.script, [f"--begin=now+{wait}", *options])

    def move(self, successor: str) -> None:
        """Give the next tick its proper time."""
        if not successor:
            raise UserError("The next tick could not be queued. Run `tapetum schedule` again.")
        wait = seconds_to_next(self.when.read_text(), datetime.now())
        slurm.command("scontrol", "update", f"JobId={successor}", f"StartTime=now+{wait}")

    def cancel(self) -> bool:
        """The script goes first, so that a tick that is just starting queues no successor."""
        self.script.unlink(missing_ok=True)
        jobs = self._jobs()
        slurm.cancel(jobs)
        return bool(jobs)

    def describe(self) -> str | None:
        if not self.script.exists():
            return None
        starts = [job.start for job in self._jobs().values() if job.state == "PENDING"]
        coming = f"next tick {starts[0]}" if starts else "no tick is waiting in the queue"
        last = ""
        if self.status.exists():
            last = (
                f", the last {'ended well' if self.status.read_text().strip() == '0' else 'failed'}"
            )
        return f"{self.profile}: {self.when.read_text()}, {coming}{last}. Log: {self.log}"

    def _jobs(self) -> dict[str, slurm.Queued]:
        return {job: each for job, each in slurm.queue().items() if each.name == self.job_name}
