# args: --ray-version 2.46
import ray
import torch

class Model:
    def __init__(self):
        self.net = torch.nn.Linear(2, 2)
    def train(self):
        self.net.cuda()
    def rollout(self):
        return self.net(torch.zeros(2))
learner = ray.remote(num_gpus=1)(Model).remote()
samplers = [ray.remote(num_cpus=1)(Model).remote() for _ in range(4)]
ray.get(learner.train.remote())
pool = ray.util.ActorPool(samplers)
print(list(pool.map(lambda a, v: a.rollout.remote(), range(8))))
