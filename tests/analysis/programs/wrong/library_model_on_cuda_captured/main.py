# args: --ray-version 2.46
# want: RAY107
import os
import ray
from sentence_transformers import SentenceTransformer
m = SentenceTransformer("x", device="cuda")
ray.data.read_text("a").map_batches(lambda b: {"e": m.encode(b["text"])}).show()
