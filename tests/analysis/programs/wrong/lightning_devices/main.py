# args: --ray-version 2.46
# want: RAY105
import os
import ray
import lightning as L
from ray import tune
def t(c): L.Trainer(accelerator="gpu", devices=[2]).fit(None)
tune.run(t, resources_per_trial={"gpu": 1})
