# args: --ray-version 2.46
import ray
import torch

ray.init(num_gpus=1)
@ray.remote(num_gpus=1)
class T:
    def run(self):
        torch.save(torch.zeros(2).cuda(), "x.pt")
        ray.actor.exit_actor()
ws = [T.remote() for _ in range(3)]
refs = [w.run.remote() for w in ws]
ray.wait(refs, num_returns=3)
