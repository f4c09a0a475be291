# args: --ray-version 2.46
import ray
from ray import tune

ray.init(num_cpus=4)
def train(c):
    ray.data.range(100).count()
from ray.tune.search import ConcurrencyLimiter
from ray.tune.search.optuna import OptunaSearch
tune.Tuner(train, tune_config=tune.TuneConfig(num_samples=20, search_alg=ConcurrencyLimiter(OptunaSearch(), max_concurrent=2))).fit()
