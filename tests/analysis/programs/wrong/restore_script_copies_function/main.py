# args: --ray-version 2.46
# want: RAY301
import os
import ray
from ray import tune
def train_fn(c): print(c)
tune.Tuner.restore("/r/exp", trainable=train_fn).fit()
