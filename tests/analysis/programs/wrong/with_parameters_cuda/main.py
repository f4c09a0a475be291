# args: --ray-version 2.46
# want: RAY107
import os
import ray
import torch
from ray import tune
X = torch.ones(9).cuda()
def t(c, X): print(X)
tune.run(tune.with_parameters(t, X=X))
