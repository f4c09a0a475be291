# args: --ray-version 2.46
# want: RAY401
import os
import ray
import torch
from ray import tune
from ext import t
ray.init(num_cpus=0, num_gpus=torch.cuda.device_count())
tune.run(t)
