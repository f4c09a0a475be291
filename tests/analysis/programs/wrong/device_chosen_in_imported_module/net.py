import torch
DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
def run(): return torch.nn.Linear(1,1).to(DEVICE)
