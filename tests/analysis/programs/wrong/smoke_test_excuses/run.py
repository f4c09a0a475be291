from ray import tune
from lib import t
tune.Tuner(tune.with_resources(t, {"gpu": 1}), run_config=tune.RunConfig(name="big", storage_path="/r")).fit()
