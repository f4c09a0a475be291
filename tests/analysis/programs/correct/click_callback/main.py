# args: --ray-version 2.46
import ray
import torch

import click
@ray.remote
def f():
    return torch.zeros(1).cuda().item()
@click.command()
@click.option("--gpus", type=click.FLOAT, default="1")
@click.option("--memory", default=4, callback=lambda c, p, v: v * 1024**3)
def main(gpus, memory):
    ray.get(f.options(num_gpus=gpus, memory=memory).remote())
main()
