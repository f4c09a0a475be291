# args: --ray-version 2.61
import ray
import numpy as np

def f(b):
    return np.sqrt(b["x"])
ray.data.range(9).map_batches(f, batch_format="cudf", num_gpus=1, batch_size=9).count()
