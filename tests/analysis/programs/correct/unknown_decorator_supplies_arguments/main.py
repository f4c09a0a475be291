# args: --ray-version 2.46
import ray
import torch

import gin
@gin.configurable
def main(num_gpus=0):
    @ray.remote(num_gpus=num_gpus)
    def f():
        return torch.zeros(1).cuda().item()
    ray.get(f.remote())
gin.parse_config_file("c.gin")
main()
