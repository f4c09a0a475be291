# args: --ray-version 2.61
import torch
from ray import tune
from ray.train import ScalingConfig
from ray.train.torch import TorchTrainer

def loop():
    torch.zeros(1).cuda()
def trial(c):
    import mylib
    r = TorchTrainer(loop, scaling_config=ScalingConfig(use_gpu=True)).fit()
    mylib.evaluate(r)
tune.Tuner(tune.with_resources(trial, {"gpu": 1})).fit()
