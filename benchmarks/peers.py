"""Time Tapetum and its peers in one run, in turn, on the same work and number of threads.

python benchmarks/peers.py [--json] [--only htc]
PYTHONPATH=src python benchmarks/peers.py --device cuda
"""

import argparse
import json
import os
from pathlib import Path

import torch


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--json", action="store_true", help="the models' steps and inference alone")
    parser.add_argument("--only", default="", help="the cases whose names hold this")
    parser.add_argument("--rounds", type=int, default=2, help="of turns; each side's best counts")
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument("--peers", type=Path, default=Path(__file__).parents[2] / "shared/peers")
    parser.add_argument("--environment", type=Path, default=Path.home() / ".cache/peers")
    options = parser.parse_args()
    os.environ["TAPETUM_DEVICE"] = options.device
    if options.device == "cuda":
        import gpu_cases

        rows = gpu_cases.compare([n for n in gpu_cases.CASES if options.only in n], options.rounds)
    else:
        import cpu_cases

        rows = cpu_cases.compare(options)
    if options.json:
        keys = ("case", "ours_s", "peer_s", "ratio")
        print(json.dumps([{key: row[key] for key in keys} for row in rows], indent=2))
        return
    for row in rows:
        print(
            f"{row.pop('case'):34}", *(f"{key} {value:.3g}" for key, value in row.items()), sep="  "
        )


if __name__ == "__main__":
    main()
