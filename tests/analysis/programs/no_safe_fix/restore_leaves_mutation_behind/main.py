# args: --ray-version 2.46
import torch
from ray import tune

def train(c):
    torch.zeros(1).cuda()
gpus = 0.5
def main(resume):
    if resume:
        t = tune.Tuner.restore(resume, train)
    else:
        res = {"cpu": 1}
        res.setdefault("gpu", 1)
        t = tune.Tuner(tune.with_resources(train, res))
    t.fit()
