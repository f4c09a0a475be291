# args: --ray-version 2.61
import argparse, ray
from lib import preprocess, Trainer
parser = argparse.ArgumentParser()
parser.add_argument("--cuda", action="store_true")
hparams = parser.parse_args()
data = ray.get(ray.remote(preprocess).remote())
Trainer(hparams).fit(data)
