# args: --ray-version 2.61
import argparse, ray
from lib import play
parser = argparse.ArgumentParser()
parser.add_argument("--use-gpu", action="store_true")
args = parser.parse_args()
@ray.remote
def rollout(): return play()
if __name__ == "__main__":
    from learner import learn
    learn(ray.get(rollout.remote()))
