# args: --ray-version 2.46
# want: RAY201
import os
import ray
from ext import cfg, f
def res(): return {f"accelerator_type:{a}": 1 for a in cfg.accelerators}
ray.remote(f).options(num_gpus=1, resources=res()).remote()
