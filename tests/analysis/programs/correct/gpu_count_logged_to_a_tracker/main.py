# args: --ray-version 2.61
import ray, wandb
from mylib import score
@ray.remote
def ev(x): return score(x)
def evaluate(ckpt, num_gpus):
    "Score a finished run on CPUs and record what it was trained with."
    s = ray.get(ev.remote(ckpt))
    wandb.log({"score": s, "train_gpus": num_gpus})
