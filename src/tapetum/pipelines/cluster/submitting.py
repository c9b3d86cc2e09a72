"""Send a profile's stale stages to Slurm, and watch or cancel them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from tapetum.core.errors import UserError, some
from tapetum.core.files import value_digest, write_text
from tapetum.pipelines.cluster.recording import record
from tapetum.pipelines.cluster.submission import FINISH, Submission
from tapetum.pipelines.dvc_commands import holding
from tapetum.pipelines.plan import Plan
from tapetum.pipelines.reporting import report_without
from tapetum.pipelines.stage import RESUME, RUN_MODELS, Stage
from tapetum.pipelines.staleness import Stale, look, stale
from tapetum.pipelines.weights import load_weights
from tapetum.workflow.cluster import scripts, slurm
from tapetum.workflow.cluster.settings import Cluster, Resources, load_cluster


def dry_run(profile: str, patterns: Sequence[str]) -> None:
    cluster = load_cluster(profile)
    with holding(profile):
        plan, wanted = look(profile, patterns, fetch="own")
        found = stale(plan, wanted)
    for name, (why, _) in found.items():
        asks = _resources(cluster, plan.stages[name])
        gpus = f", {asks.nodes * asks.gpus} GPU" if asks.gpus else ""
        print(f"{name} ({asks.hours:g} h{gpus}): {why}")
    print(f"Stale stages: {len(found)}. Nothing was submitted.")


def submit(profile: str, patterns: Sequence[str] = (), *, is_tick: bool = False) -> bool:
    """Say whether anything was stale."""
    slurm.require()
    cluster = load_cluster(profile)
    with holding(profile):
        plan, wanted = look(profile, patterns, fetch="all")
        before = stale(plan, wanted)
        if not (found := record(plan, wanted, before)):
            if before and not is_tick:
                report_without(plan, stale(*look(profile, fetch="none")))
            print("Nothing is stale.")
            return False
        submission = Submission.new(profile, is_tick=is_tick)
        submission.sections = {name: value_digest(plan.sections[name]) for name in found}
        _refuse_twins(submission)
        load_weights([plan.stages[name] for name in found])
        submission.current = {
            name: plan.scratch(plan.stages[name]).key
            for name, each in found.items()
            if not each.by_itself and plan.has_inputs(plan.stages[name])
        }
        results = (output for stage in plan.leading_to(found) for output in stage.outputs)
        submission.take_snapshot(plan, results)
        _send(cluster, plan, submission, found)
    print(f"Submitted {len(found)} stages. Follow them with `tapetum submit --status`.")
    return True


def status(profile: str) -> None:
    slurm.require()
    queue, submissions = slurm.queue(), Submission.all(profile)
    shown = [each for each in submissions[:-1] if each.queued(queue)] + submissions[-1:]
    for submission in shown:
        print(f"Submitted {submission.name}:")
        width = max(map(len, submission.jobs), default=0)
        for stage, job in submission.jobs.items():
            print(f"  {stage:{width}}  {job:>8}  {submission.state(stage, queue)}")
    if not shown:
        print(f"Nothing of {profile} has been submitted.")


def cancel(profile: str) -> None:
    slurm.require()
    queue = slurm.queue()
    jobs = [each.jobs[stage] for each in Submission.all(profile) for stage in each.queued(queue)]
    slurm.cancel(reversed(jobs))
    print(f"Cancelled {len(jobs)} jobs. The next `submit` or `dvc repro` goes on from their work.")


def _refuse_twins(submission: Submission) -> None:
    queue = slurm.queue()
    for other in Submission.all(submission.profile):
        if not (queued := other.queued(queue)):
            other.drop_snapshot()
            continue
        same = [
            name
            for name, digest in submission.sections.items()
            if other.sections.get(name) == digest
        ]
        if twins := [name for name in same if name in queued and name != "report"]:
            raise UserError(f"Jobs for {some(twins)} are queued already. Wait, or use --cancel.")


def _resources(cluster: Cluster, stage: Stage) -> Resources:
    asks = cluster.resources(stage.name, runs_models=stage.node in RUN_MODELS)
    nodes, gpus = stage.shared_by(asks.nodes, asks.gpus)
    return replace(asks, nodes=nodes, gpus=gpus)


def _send(cluster: Cluster, plan: Plan, submission: Submission, found: Mapping[str, Stale]) -> None:
    """Jobs are held until all are in, so that a refusal half way leaves none running."""
    jobs = submission.jobs

    def send(name: str, script: str, asks: Resources, *more: str, mail: str = "") -> None:
        write_text(submission.file(name, "sh"), script)
        title, log = submission.job_name(name), submission.file(name, "log")
        options = ["--hold", "--requeue", *more, *slurm.options_for(asks, title, log, mail)]
        jobs[name] = slurm.submit(submission.file(name, "sh"), options)

    def words(name: str, *program: str) -> list[str]:
        return [*program, "job", str(submission.folder), name]

    snapshot = str(submission.snapshot.absolute())
    try:
        for name in sorted(found, key=lambda name: _comes_late(plan, name)):
            stage = plan.stages[name]
            asks = _resources(cluster, stage)
            before = [*plan.parents[name], *["check"] * (stage.node == "train")]
            after = ":".join(jobs[each] for each in before if each in jobs)
            more = [f"--dependency=afterok:{after}", "--kill-on-invalid-dep=yes"] * bool(after)
            more += [slurm.warning_option(asks)] * (stage.node in RESUME)
            stem = submission.folder / name
            send(
                name, scripts.stage_script(cluster, asks, words(name, snapshot), stem), asks, *more
            )
        steps = words("publish", snapshot), words(FINISH, "-m", "tapetum")
        script = scripts.closing_script(cluster, *steps, submission.folder / FINISH)
        after = f"--dependency=afterany:{':'.join(jobs.values())}"
        send(FINISH, script, cluster.resources(FINISH), after, mail=cluster.mail)
        submission.save()
        slurm.command("scontrol", "release", ",".join(jobs.values()))
    except BaseException:
        slurm.cancel(jobs.values())
        submission.drop_snapshot()
        raise


def _comes_late(plan: Plan, name: str) -> bool:
    """`check` must have its job before any training can wait for it."""
    return plan.stages[name].node not in {"generate", "prepare", "check"}
