"""What the stand-in libraries share: CUDA's documented view of the cards, and a log of each use.

CUDA numbers the cards in CUDA_VISIBLE_DEVICES from 0, and sees all of them when that is unset.
"""

import json
import os
import re
import threading
import time

import ray


def visible_cards():
    if (devices := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [card for card in devices.split(",") if card]
    here = ray.get_runtime_context().get_node_id()
    (node,) = (node for node in ray.nodes() if node["NodeID"] == here)
    return [str(card) for card in range(int(node["Resources"].get("GPU", 0)))]


def is_alive(pid):
    try:
        os.getpgid(pid)
    except ProcessLookupError:
        return False
    return True


def record(card=None, **facts):
    with open(os.environ["STANDIN_LOG"]) as log:
        earlier = [int(pid) for pid in re.findall(r'"pid": (\d+),', log.read())]
    while "STANDIN_AWAITS_EXITS" in os.environ and any(map(is_alive, set(earlier) - {os.getpid()})):
        time.sleep(0.1)
    use = {
        "pid": os.getpid(),
        "reserved": [str(each) for each in ray.get_gpu_ids()],
        "devices": os.environ.get("CUDA_VISIBLE_DEVICES"),
        "card": card,
        "living": [pid for pid in earlier if is_alive(pid)],
        "facts": facts,
    }
    with open(os.environ["STANDIN_LOG"], "a") as log:
        log.write(json.dumps(use) + "\n")


def compute(device=None, **facts):
    """Compute on the CPU, or on the CUDA device of that index."""
    cards = visible_cards()
    missing = device is not None and device >= len(cards)
    record(None if device is None or missing else cards[device], **facts)
    if missing:
        raise RuntimeError(f"no CUDA device {device}")
    if "STANDIN_WORK_NEVER_ENDS" in os.environ:
        threading.Event().wait()
