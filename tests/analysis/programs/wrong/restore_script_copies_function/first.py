from ray import tune
def train_fn(c): print(c)
tune.Tuner(tune.with_resources(train_fn, {"gpu": 1}), run_config=tune.RunConfig(name="exp", storage_path="/r")).fit()
