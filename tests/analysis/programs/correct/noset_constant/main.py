# args: --ray-version 2.46
import ray
import torch

from ray._private.accelerators.nvidia_gpu import NOSET_CUDA_VISIBLE_DEVICES_ENV_VAR
@ray.remote(num_gpus=1, runtime_env={"env_vars": {NOSET_CUDA_VISIBLE_DEVICES_ENV_VAR: "1"}})
def f():
    torch.cuda.set_device(int(ray.get_gpu_ids()[0]))
ray.get([f.remote(), f.remote()])
