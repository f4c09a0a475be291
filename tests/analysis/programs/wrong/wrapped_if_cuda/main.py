# args: --ray-version 2.46
# want: RAY301
import os
import ray
import torch
from ray import tune
from ext import t
if os.path.isdir("p"): tuner = tune.Tuner.restore("p", trainable=t)
else:
    if torch.cuda.is_available(): t = tune.with_resources(t, {"gpu": 1})
    tuner = tune.Tuner(t)
tuner.fit()
