# args: --ray-version 2.61
import ray, logging
from framework import Trainer
@ray.remote(num_cpus=1)
class TaskRunner:
    def run(self, config):
        Trainer(config).fit()
def run_ppo(config):
    n_gpus = config.trainer.n_gpus_per_node * config.trainer.nnodes
    gpus_per_worker = config.rollout.tensor_model_parallel_size
    logging.info("training on %d GPUs, %d for each rollout worker", n_gpus, gpus_per_worker)
    ray.get(TaskRunner.remote().run.remote(config))
