"""Planning 10,000 workers on 1,000 nodes against 10 on one, start-up included.

usage: python benchmarks/plan.py [--runs N]

The exit status is 1 when a large plan takes over twice as long as its small one.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

PLAN = (sys.executable, "-m", "raylint", "plan", "-q", "--no-cache", "--cluster=cluster.json")
LIMIT = 2.0
SIZES = ((10, 1), (10_000, 1_000))
NODE = {"CPU": 32, "GPU": 8, "accelerator_type:A100": 1}

PROGRAMS = {
    "actors on GPU halves": """\
import ray

@ray.remote(num_cpus=2, num_gpus=0.5, memory=8 * 2**30)
class Worker:
    pass

workers = [Worker.remote() for _ in range({workers})]
""",
    "one group of mixed bundles": """\
from ray.util.placement_group import placement_group

large, small = {{"CPU": 3, "GPU": 0.6}}, {{"CPU": 1, "GPU": 0.4}}
group = placement_group([large] * ({workers} // 2) + [small] * ({workers} // 2))
""",
    "trials with two bundles": """\
from ray import tune

def train(config):
    pass

bundles = tune.PlacementGroupFactory([{{"CPU": 1}}, {{"CPU": 2, "GPU": 1}}])
settings = tune.TuneConfig(num_samples={workers})
tune.Tuner(tune.with_resources(train, bundles), tune_config=settings).fit()
""",
    "Train workers": """\
from ray.train import ScalingConfig
from ray.train.torch import TorchTrainer

def loop():
    pass

scaling = ScalingConfig(num_workers={workers}, use_gpu=True, resources_per_worker={{"GPU": 0.5}})
TorchTrainer(loop, scaling_config=scaling).fit()
""",
}


def write(folder: Path, program: str, workers: int, nodes: int) -> None:
    folder.mkdir()
    (folder / "main.py").write_text(program.format(workers=workers))
    # As `raylint probe --save` would: every node is listed, and no two are quite the same.
    own = ({f"node:10.0.{n // 250}.{n % 250}": 1, "memory": 2**38 - 4096 * n} for n in range(nodes))
    listed = [{"resources": NODE | each} for each in own]
    (folder / "cluster.json").write_text(json.dumps({"format": 1, "nodes": listed}))


def cpu_seconds(folder: Path) -> float:
    """These runs are so short that other work on the machine would drown the clock's time."""
    before = os.times()
    subprocess.run(PLAN, cwd=folder, stdout=subprocess.DEVNULL, check=True)
    after = os.times()
    return (
        after.children_user + after.children_system - before.children_user - before.children_system
    )


def measure(program: str, runs: int) -> list[float]:
    with tempfile.TemporaryDirectory() as root:
        folders = [Path(root, str(workers)) for workers, _ in SIZES]
        for folder, size in zip(folders, SIZES, strict=True):
            write(folder, program, *size)
            entries = json.loads(
                subprocess.check_output([*PLAN, "--output-format=json"], cwd=folder)
            )
            # A plan that gave up would be quick too.
            if not entries or not all(entry["concurrent"] for entry in entries):
                raise SystemExit(f"this was not planned for {size}:\n{program}\n{entries}")
        rounds = [[cpu_seconds(folder) for folder in folders] for _ in range(runs)]
    return [median(times) for times in zip(*rounds, strict=True)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--runs", type=int, default=5, help="of each; the median counts")
    runs = parser.parse_args().runs
    print(f"{'':28}{'10 on 1':>10}{'10,000 on 1,000':>18}{'ratio':>8}")
    ratios = []
    for name, program in PROGRAMS.items():
        small, large = measure(program, runs)
        ratios.append(large / small)
        print(f"{name:28}{small:9.2f}s{large:17.2f}s{ratios[-1]:8.2f}", flush=True)
    return int(max(ratios) > LIMIT)


if __name__ == "__main__":
    sys.exit(main())
