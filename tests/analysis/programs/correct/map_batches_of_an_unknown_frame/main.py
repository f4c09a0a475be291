# args: --ray-version 2.61
import ray.data, torch
def score(s):
    return torch.tensor(s).cuda()
def local(frame):
    return frame.lazy().map_batches(score).collect()
