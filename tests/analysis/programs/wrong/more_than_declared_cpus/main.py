# args: --ray-version 2.46
# want: RAY206
import os
import ray
import numpy as np
from ray import tune
@ray.remote(num_cpus=0)
def f(): return np.linalg.svd(np.ones((999,999)))
ray.init(num_cpus=2)
ray.get([f.remote() for _ in range(10)])
