# args: --ray-version 2.46
import ray

import xgboost as xgb
@ray.remote(num_gpus=1)
def f():
    return xgb.train({"updater": "grow_gpu_hist", "gpu_id": 0}, None)
ray.get(f.remote())
