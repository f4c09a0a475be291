# args: --ray-version 2.46
# want: RAY101
import os
import ray
import torch, argparse
@ray.remote
def f(a):
    m = torch.nn.Linear(1,1)
    if a.cuda: m.cuda()
p = argparse.ArgumentParser(); p.add_argument("--no-cuda", action="store_true"); a = p.parse_args()
a.cuda = not a.no_cuda and torch.cuda.is_available()
ray.init(num_gpus=1); ray.get(f.remote(a))
