# args: --ray-version 2.46
# want: RAY301
import os
import ray
from ray import tune
RESUME = True
def t(c): print(c)
if RESUME: tuner = tune.Tuner.restore("p", t)
else: tuner = tune.Tuner(tune.with_resources(t, {"gpu": 1}))
tuner.fit()
