# args: --ray-version 2.46 --node CPU=8,GPU=2
# want: RAY405
import os
import ray
from ray.train.torch import TorchTrainer
from ray.train import ScalingConfig
from ext import loop
@ray.remote(num_gpus=2)
def job(): TorchTrainer(loop, scaling_config=ScalingConfig(num_workers=2, use_gpu=True)).fit()
ray.get(job.remote())
