# args: --ray-version 2.46
import torch
from ray import tune

import functools
def train(c):
    torch.zeros(1).cuda()
def logged(fn):
    @functools.wraps(fn)
    def inner(c):
        return fn(c)
    return inner
tune.Tuner(logged(tune.with_resources(train, {"gpu": 1}))).fit()
