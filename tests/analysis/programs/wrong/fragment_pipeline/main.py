# args: --ray-version 2.46
# want: RAY101
@serve.deployment
class G:
    def __init__(self): self.p = pipeline("text-generation", device="cuda:0")
app = G.bind()
