# args: --ray-version 2.61
import ray
from cleaning import normalise
NUM_CPUS = 2
NUM_GPUS = 0
ray.init(num_cpus=8, num_gpus=NUM_GPUS)
ray.data.read_csv("x").map_batches(normalise, num_cpus=NUM_CPUS).write_parquet("y")
