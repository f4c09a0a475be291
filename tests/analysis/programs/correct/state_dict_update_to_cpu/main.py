# args: --ray-version 2.46
import ray
import torch

w = torch.nn.Linear(2, 2).cuda().state_dict()
w.update({k: v.cpu() for k, v in w.items()})
@ray.remote
def save(w):
    torch.save(w, "w")
save.remote(w)
