# args: --ray-version 2.46
# want: RAY301
import os
import ray
from ray import tune
import sys
def obj(c, d): pass
if len(sys.argv) > 1:
    t = tune.Tuner.restore(sys.argv[1], lambda c: obj(c, 1))
else:
    t = tune.Tuner(tune.with_resources(lambda c: obj(c, 1), {"gpu": 1}))
t.fit()
