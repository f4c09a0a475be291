# args: --ray-version 2.46
import torch
from ray import tune

def train(c):
    torch.zeros(1).cuda()
def main(resume):
    name = "old"
    n = 1
    if resume:
        print(n)
        t = tune.Tuner.restore(f"/r/{n}", train)
    else:
        n = 2
        t = tune.Tuner(tune.with_resources(train, {"cpu": n, "gpu": 1}))
    t.fit()
