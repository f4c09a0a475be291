# args: --ray-version 2.46
import ray
import torch

from pydantic import BaseModel, model_validator
class Settings(BaseModel):
    device: str = "cuda"
    num_gpus: float = 0
    @model_validator(mode="after")
    def derive(self):
        if self.device == "cuda":
            self.num_gpus = 1
        return self
s = Settings()
@ray.remote(num_gpus=s.num_gpus)
def f():
    return torch.zeros(2).to(s.device).sum().item()
ray.get(f.remote())
