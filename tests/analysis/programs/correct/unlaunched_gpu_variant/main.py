# args: --ray-version 2.46
import ray
import torch

ray.init(num_gpus=0, num_cpus=4)
@ray.remote(num_gpus=1)
def gpu_variant():
    torch.zeros(1).cuda()
@ray.remote
def cpu_variant():
    pass
ray.get(cpu_variant.remote())
