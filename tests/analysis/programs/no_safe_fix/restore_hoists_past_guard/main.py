# args: --ray-version 2.46
import torch
from ray import tune

def train(c):
    torch.zeros(1).cuda()
def main(args):
    if args.resume:
        t = tune.Tuner.restore(args.resume, train)
    else:
        if args.gpus is None:
            raise SystemExit("--gpus is needed for a new run")
        t = tune.Tuner(tune.with_resources(train, {"gpu": args.gpus / args.trials}))
    t.fit()
