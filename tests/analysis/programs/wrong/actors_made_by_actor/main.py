# args: --ray-version 2.46
# want: RAY403
import os
import ray
from ext import work
ray.init(num_gpus=2)
@ray.remote(num_gpus=1)
class W:
    def go(self): work()
@ray.remote(num_gpus=1)
class Learner:
    def __init__(self): self.ws = [W.remote() for _ in range(2)]
    def run(self): ray.get([w.go.remote() for w in self.ws])
l = Learner.remote(); ray.get(l.run.remote())
