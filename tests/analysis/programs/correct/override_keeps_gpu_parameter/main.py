# args: --ray-version 2.61
import abc, ray
from forest import grow_tree

@ray.remote
def fit_tree(X, y):
    return grow_tree(X, y)

class Model(abc.ABC):
    @abc.abstractmethod
    def fit(self, X, y, num_cpus=1, num_gpus=0): ...

class Forest(Model):
    """Runs on CPUs only."""
    def fit(self, X, y, num_cpus=1, num_gpus=0):
        return ray.get([fit_tree.options(num_cpus=num_cpus).remote(X, y) for _ in range(4)])
