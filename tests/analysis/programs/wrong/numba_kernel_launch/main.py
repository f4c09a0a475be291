# args: --ray-version 2.46
# want: RAY101
import os
import ray
from numba import cuda
import numpy as np
@cuda.jit
def add(a):
    a[cuda.grid(1)] += 1
@ray.remote
def f():
    a = np.zeros(32)
    add[1, 32](a)
    return a
ray.get(f.remote())
