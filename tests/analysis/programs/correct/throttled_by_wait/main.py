# args: --ray-version 2.46
import ray
import numpy as np

@ray.remote(num_cpus=0)
def f(i):
    return np.linalg.eigvals(np.ones((99, 99)))
pending = []
for i in range(100):
    if len(pending) >= 4:
        _, pending = ray.wait(pending)
    pending.append(f.remote(i))
ray.get(pending)
