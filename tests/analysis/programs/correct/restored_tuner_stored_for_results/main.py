# args: --ray-version 2.46
import torch
from ray import tune

def train(c):
    torch.zeros(1).cuda()
class Report:
    def __init__(self, p):
        self.tuner = tune.Tuner.restore(p, train)
    def best(self):
        return self.tuner.get_results().get_best_result()
def run():
    tune.Tuner(tune.with_resources(train, {"gpu": 1})).fit()
