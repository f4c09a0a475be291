# args: --ray-version 2.46
# want: RAY301
import os
import ray
from ray import tune
def obj(c): pass
kw = dict(trainable=obj, param_space={"a": 1})
if tune.Tuner.can_restore("/r"):
    t = tune.Tuner.restore("/r", **kw)
else:
    kw["trainable"] = tune.with_resources(obj, {"gpu": 1})
    t = tune.Tuner(**kw)
t.fit()
