# args: --ray-version 2.46
# want: RAY103
import os
import ray
import xgboost as xgb
from ray import tune
def t(c): xgb.train(c, xgb.DMatrix("a"))
tune.Tuner(tune.with_resources(t, {"gpu": 1}), param_space={"tree_method": "hist", "eta": tune.uniform(0,1)}).fit()
