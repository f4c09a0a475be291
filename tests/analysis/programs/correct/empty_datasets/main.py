# args: --ray-version 2.46
import ray
from ray.train import ScalingConfig
from ray.train.torch import TorchTrainer

ray.init(num_cpus=3)
import ray.train
def loop():
    for b in ray.train.get_dataset_shard("train").iter_batches():
        pass
TorchTrainer(loop, datasets={}, scaling_config=ScalingConfig(num_workers=2)).fit()
