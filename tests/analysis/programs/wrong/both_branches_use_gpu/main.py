# args: --ray-version 2.46
# want: RAY101
import os
import ray
import torch, torchvision
from ray import tune
def t(c):
    if c["arch"] == "a": m = torchvision.models.resnet18().cuda()
    else: m = torchvision.models.vgg16().cuda()
tune.run(t, config={"arch": tune.choice(["a", "b"])})
