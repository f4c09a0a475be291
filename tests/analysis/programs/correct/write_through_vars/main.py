# args: --ray-version 2.46
import ray
import torch
import argparse
import json

p = argparse.ArgumentParser()
p.add_argument("--gpus", type=int, default=0)
p.add_argument("--device", default="cuda")
args = p.parse_args()
vars(args).update(json.load(open("c.json")))
ray.init(num_gpus=1)
@ray.remote(num_gpus=args.gpus)
def f():
    return torch.zeros(2).to(args.device).sum().item()
ray.get(f.remote())
