# args: --ray-version 2.61
import torch
from ray import tune
from res import with_gpus
def train(config):
    torch.nn.Linear(1, 1).to("cuda" if torch.cuda.is_available() else "cpu")
def main(gpus_per_trial=0):
    tune.Tuner(with_gpus(train, gpus_per_trial)).fit()
main()
