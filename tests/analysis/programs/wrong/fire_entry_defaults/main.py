# args: --ray-version 2.46
# want: RAY101
import os
import ray
import fire, torch
@ray.remote
def f(device): return torch.ones(1).to(device).item()
def main(device="cuda"): ray.get(f.remote(device))
if __name__ == "__main__": fire.Fire(main)
