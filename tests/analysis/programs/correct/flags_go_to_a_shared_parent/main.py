# args: --ray-version 2.61
import argparse, ray
from common import build_trainer
from envs import play
@ray.remote
def evaluate(w): return play(w)
def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--num-gpus", type=int, default=1)
    config = parser.parse_args()
    trainer = build_trainer(config)
    ray.get(evaluate.remote(trainer.fit()))
main()
