# args: --ray-version 2.46
import ray
import torch

m = torch.nn.Linear(2, 2).cuda()
w = m.state_dict()
for k, v in w.items():
    w[k] = v.cpu()
@ray.remote
def save(w):
    torch.save(w, "w.pt")
ray.get(save.remote(w))
