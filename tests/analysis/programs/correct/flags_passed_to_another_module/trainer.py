import torch
def fit(data, flags):
    torch.nn.Linear(1,1).to("cuda" if flags.use_gpu else "cpu")
