# args: --ray-version 2.46
# want: RAY206
import os
import ray
@ray.remote(num_cpus=0)
def count(n):
    t = 0
    for i in range(n): t += i * i
    return t
ray.get([count.remote(10**8) for _ in range(500)])
