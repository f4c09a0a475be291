# args: --ray-version 2.46
import ray
import torch

from mergedeep import merge
import yaml
options = {"num_cpus": 1}
merge(options, yaml.safe_load(open("gpu.yaml")))
@ray.remote
def f():
    return torch.zeros(2).cuda().sum().item()
ray.get(f.options(**options).remote())
