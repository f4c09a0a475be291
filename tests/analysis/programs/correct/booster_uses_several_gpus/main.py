# args: --ray-version 2.46
import ray
import numpy as np

from catboost import CatBoostClassifier
@ray.remote(num_gpus=4)
def f():
    CatBoostClassifier(task_type="GPU", devices="0:1:2:3").fit(np.ones(2), np.ones(2))
ray.get(f.remote())
