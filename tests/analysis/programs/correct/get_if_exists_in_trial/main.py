# args: --ray-version 2.46
import ray
from ray import tune

@ray.remote(num_cpus=1)
class Store:
    def put(self, x):
        pass
def train(c):
    ray.get(Store.options(name="s", get_if_exists=True).remote().put.remote(1))
s = Store.options(name="s").remote()
tune.Tuner(train).fit()
