# args: --ray-version 2.46
# want: RAY401
import os
import ray
ray.init(num_cpus=0, num_gpus=1)
class M:
    def __call__(self, b): import cupy; return cupy.ones(1)
ray.data.read_parquet("a").map_batches(M, num_gpus=1, num_cpus=0, batch_size=4, concurrency=1).show()
