# args: --ray-version 2.46
import ray
import torch

env = {f"RAY_EXPERIMENTAL_NOSET_{k}_VISIBLE_DEVICES": "1" for k in ("CUDA", "ROCR")}
@ray.remote(num_gpus=1, runtime_env={"env_vars": env})
def f():
    torch.cuda.set_device(int(ray.get_gpu_ids()[0]))
ray.get([f.remote(), f.remote()])
