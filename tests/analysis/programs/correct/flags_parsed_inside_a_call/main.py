# args: --ray-version 2.61
import argparse, ray
from lib import play, Agent
@ray.remote
def rollout(): return play()
parser = argparse.ArgumentParser()
parser.add_argument("--use-gpu", action="store_true")
agent = Agent(parser.parse_args())
agent.learn(ray.get(rollout.remote()))
