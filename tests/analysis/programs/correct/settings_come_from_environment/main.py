# args: --ray-version 2.46
import ray
import torch

from pydantic_settings import BaseSettings
class Settings(BaseSettings):
    num_gpus: float = 0
s = Settings()
@ray.remote(num_gpus=s.num_gpus)
def f():
    return torch.zeros(2).cuda().sum().item()
ray.get(f.remote())
