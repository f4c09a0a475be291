# args: --ray-version 2.46
import ray
import torch

import pandas as pd
def embed(x):
    return torch.tensor(x).cuda().pow(2).sum().item()
@ray.remote(num_gpus=1)
def f(p):
    df = pd.read_csv(p)
    return df["a"].apply(embed)
ray.get(f.remote("a"))
