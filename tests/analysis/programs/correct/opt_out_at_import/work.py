import torch
import os

os.environ["CUDA_VISIBLE_DEVICES"] = "0,1"
def go():
    return torch.zeros(1).cuda()
