# args: --ray-version 2.46
# want: RAY206
import os
import ray
import numpy as np
@ray.remote(num_cpus=0)
def f(i): return np.linalg.inv(np.random.rand(3000, 3000))
for p in os.listdir("."): f.remote(p)
