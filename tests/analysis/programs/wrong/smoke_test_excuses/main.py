# args: --ray-version 2.46
# want: RAY301
import os
import ray
from ray import tune
from lib import t
tune.Tuner.restore("/r/big", t).fit()
