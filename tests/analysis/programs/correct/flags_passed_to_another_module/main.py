# args: --ray-version 2.61
import argparse, ray
import cv2
parser = argparse.ArgumentParser()
parser.add_argument("--use-gpu", action="store_true")
FLAGS = parser.parse_args()
from trainer import fit

@ray.remote
def load(p):
    return cv2.imread(p)

fit(ray.get([load.remote(p) for p in ["a", "b"]]), FLAGS)
