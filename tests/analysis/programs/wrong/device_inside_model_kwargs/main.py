# args: --ray-version 2.46
# want: RAY101
import os
import ray
from langchain_huggingface import HuggingFaceEmbeddings
class Embed:
    def __init__(self): self.m = HuggingFaceEmbeddings(model_name="x", model_kwargs={"device": "cuda"})
    def __call__(self, b): return {"e": self.m.embed_documents(b["text"])}
ray.data.read_text("a").map_batches(Embed, concurrency=2, batch_size=8).write_parquet("o")
