# args: --ray-version 2.46
import ray
import torch

model = torch.nn.Linear(2, 2).cuda()
@ray.remote
def f(models):
    return [model.weight.sum() for model in models] + list(map(lambda model: 1, models))
ray.get(f.remote([]))
