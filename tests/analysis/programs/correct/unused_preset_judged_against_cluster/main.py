# args: --ray-version 2.46
import ray
import torch
from ray.train import ScalingConfig
from ray.train.torch import TorchTrainer

ray.init(num_gpus=1, num_cpus=4)
def loop():
    torch.zeros(1).cuda()
PRESETS = {"laptop": ScalingConfig(num_workers=1, use_gpu=True), "cluster": ScalingConfig(num_workers=8, use_gpu=True)}
TorchTrainer(loop, scaling_config=PRESETS["laptop"]).fit()
