# args: --ray-version 2.46
# want: RAY301
import os
import ray
from ray import tune
from ext import T
class X(tune.Trainable):
    def step(self): return T()
tuner = tune.Tuner(tune.with_resources(X, {"gpu": 1}))
if tune.Tuner.can_restore("p"): tuner = tuner.restore("p", X)
tuner.fit()
