# args: --ray-version 2.46
# want: RAY101
import os
import ray
import pytorch_lightning as pl
from ray import tune
def tr(cfg):
    kw = dict(max_epochs=3, gpus=[0])
    pl.Trainer(**kw).fit(None)
tune.run(tr, resources_per_trial={"cpu": 4})
