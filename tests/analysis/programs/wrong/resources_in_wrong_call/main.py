# args: --ray-version 2.46
# want: RAY203
import os
import ray
from ray import tune
from ext import t
tune.Tuner(t, tune_config=tune.TuneConfig(num_samples=4, resources_per_trial={"gpu": 1})).fit()
