import ray
import argparse

p = argparse.ArgumentParser()
p.add_argument("--gpus", type=int, default=0)
p.add_argument("--address")
a = p.parse_args()
if a.address:
    ray.init(address=a.address)
else:
    ray.init(num_cpus=2)
