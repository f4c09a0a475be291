# args: --ray-version 2.46
# want: RAY101
import argparse

from ray.train import ScalingConfig
from ray.train.torch import TorchTrainer

from model import loop

parser = argparse.ArgumentParser()
parser.add_argument("--use-gpu", action="store_true")
parser.add_argument("--workers", type=int, default=2)
args = parser.parse_args()
TorchTrainer(loop, scaling_config=ScalingConfig(num_workers=args.workers)).fit()
