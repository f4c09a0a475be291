# args: --ray-version 2.9
# want: RAY302
import os
import ray
import torch
from ray import tune
from ray.air import ScalingConfig
def t(c): torch.ones(1).cuda()
tune.Tuner(tune.with_resources(t, ScalingConfig(num_workers=1, use_gpu=True))).fit()
