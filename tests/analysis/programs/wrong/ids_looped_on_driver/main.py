# args: --ray-version 2.46
# want: RAY102
import os
import ray
@ray.remote(num_gpus=1)
def w(i): return i
def main():
    ray.init(num_gpus=4)
    ray.get([w.remote(g) for g in ray.get_gpu_ids()])
main()
