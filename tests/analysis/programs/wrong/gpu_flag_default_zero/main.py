# args: --ray-version 2.46
# want: RAY301
import os
import ray
import argparse
from ray import tune
from ext import t
def main():
    p = argparse.ArgumentParser(); p.add_argument("--resume"); p.add_argument("--gpus", type=float, default=0); a = p.parse_args()
    if a.resume: tuner = tune.Tuner.restore(a.resume, trainable=t)
    else: tuner = tune.Tuner(tune.with_resources(t, {"cpu": 1, "gpu": a.gpus}))
    tuner.fit()
if __name__ == "__main__": main()
