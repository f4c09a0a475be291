"""A stand-in for PyTorch."""

from types import SimpleNamespace

import standin_cuda


class Tensor:
    def __init__(self, device):
        self.device = device
        kind, _, index = device.partition(":")
        if kind == "cuda":
            standin_cuda.compute(device=int(index or 0))

    def __reduce__(self):
        # As in PyTorch, a tensor is unpickled onto the device that it was on.
        return Tensor, (self.device,)

    def cpu(self):
        return Tensor("cpu")

    def sum(self):
        return self

    def item(self):
        return 1.0


def ones(size, device="cpu"):
    return Tensor(device)


def _init_process_group(backend, **options):
    standin_cuda.compute(device=0, backend=backend)


cuda = SimpleNamespace(is_available=lambda: bool(standin_cuda.visible_cards()))
distributed = SimpleNamespace(init_process_group=_init_process_group)
