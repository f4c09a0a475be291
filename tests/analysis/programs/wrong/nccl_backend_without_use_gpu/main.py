# args: --ray-version 2.46
# want: RAY101
import os
import ray
from ray.train.torch import TorchTrainer, TorchConfig
from ray.train import ScalingConfig
from mylib import loop
TorchTrainer(loop, torch_config=TorchConfig(backend="nccl"), scaling_config=ScalingConfig(num_workers=4)).fit()
