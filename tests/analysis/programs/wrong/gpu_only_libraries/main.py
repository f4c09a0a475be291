# args: --ray-version 2.46
# want: RAY101
import os
import ray
import PyNvVideoCodec as nvc
@ray.remote
class Dec:
    def __init__(self, p):
        self.demux = nvc.CreateDemuxer(filename=p)
        self.dec = nvc.CreateDecoder(gpuid=0, codec=self.demux.GetNvCodecId(), usedevicememory=True)
    def run(self): return sum(len(self.dec.Decode(p)) for p in self.demux)
ray.get(Dec.remote("a.mp4").run.remote())
