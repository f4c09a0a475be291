# args: --ray-version 2.46
import ray
import numpy as np

from sklearn.model_selection import cross_val_score
from xgboost import XGBClassifier
est = XGBClassifier(device="cuda")
@ray.remote(num_gpus=1)
def f(est, X, y):
    return cross_val_score(est, X, y)
ray.get(f.remote(est, np.ones((9, 2)), np.ones(9)))
