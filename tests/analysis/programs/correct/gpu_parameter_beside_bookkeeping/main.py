# args: --ray-version 2.61
import ray, torch, wandb
@ray.remote
class Logger:
    def __init__(self): wandb.init()
    def log(self, d): wandb.log(d)
@ray.remote(num_gpus=1)
class Learner:
    def step(self): return torch.ones(1).cuda().item()
def train(steps, use_gpu=True):
    print("use_gpu:", use_gpu)
    lg, ln = Logger.remote(), Learner.remote()
    lg.log.remote(ln.step.remote())
train(1)
