# args: --ray-version 2.46
import ray
import torch

class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = torch.nn.Linear(2, 2).cuda()
net = Net()
net.cpu()
@ray.remote
def f(a):
    return a.state_dict()
ray.get(f.remote(net))
