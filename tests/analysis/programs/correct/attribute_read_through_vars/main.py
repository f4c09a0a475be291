# args: --ray-version 2.61
import ray
from envs import Env
@ray.remote
class Sampler:
    def __init__(self): self.env = Env()
class Base:
    pass
class Runner:
    def __init__(self, cfg):
        self.gpus_per_worker = cfg.gpus
        self.workers = [Sampler.remote()]
        import mylib
        mylib.start_learners(**vars(self))
