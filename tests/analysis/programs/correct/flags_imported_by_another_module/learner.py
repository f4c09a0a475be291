import torch
from main import args
def learn(x): torch.tensor(x).to("cuda" if args.use_gpu else "cpu")
