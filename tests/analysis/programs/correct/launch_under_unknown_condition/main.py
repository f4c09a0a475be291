# args: --ray-version 2.46
import ray
from ray import tune
import json

@ray.remote
def g():
    return 1
def evaluate(parallel):
    if parallel:
        return ray.get(g.remote())
    return 1
def train(c):
    evaluate(c["workers"] > 1)
tune.Tuner(train, param_space=json.load(open("c.json"))).fit()
