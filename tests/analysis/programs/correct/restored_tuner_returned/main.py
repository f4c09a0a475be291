# args: --ray-version 2.46
import torch
from ray import tune

def train(c):
    torch.zeros(1).cuda()
def load(p):
    return tune.Tuner.restore(p, train)
def run():
    tune.Tuner(tune.with_resources(train, {"gpu": 1})).fit()
