# args: --ray-version 2.46
# want: RAY101
import os
import ray
from ray.train.xgboost import XGBoostTrainer
from ray.train import ScalingConfig
XGBoostTrainer(scaling_config=ScalingConfig(num_workers=2), label_column="y", params={"tree_method": "hist", "device": "cuda"}, datasets={"train": ray.data.range(5)}).fit()
