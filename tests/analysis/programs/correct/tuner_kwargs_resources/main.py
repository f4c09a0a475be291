# args: --ray-version 2.46
import torch
from ray import tune

def train(c):
    torch.zeros(1).cuda()
tune.Tuner(train, _tuner_kwargs={"resources_per_trial": {"gpu": 1}}).fit()
