"""`tapetum sync`, and the hidden command that DVC's stages run."""

from pathlib import Path


def sync() -> None:
    """Write each profile's dvc.yaml from conf/."""
    for path, changed in sync_profiles().items():
        print(f"{path} {'was written' if changed else 'is up to date'}.")


def sync_profiles() -> dict[Path, bool]:
    from tapetum.pipelines import dvc_file
    from tapetum.pipelines.graph import stages
    from tapetum.workflow.configuration import load_profile, profile_names

    return {
        dvc_file.dvc_path(name): dvc_file.sync(name, stages(name, load_profile(name)))
        for name in profile_names()
    }


def stage(profile: str, name: str) -> None:
    """Run one stage, as `dvc repro` does."""
    from tapetum.pipelines.running import run_stage

    run_stage(profile, name)
