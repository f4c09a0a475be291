"""The tests on a file's text that decide, before any parsing, whether it may matter.

A search is fast only for a substring, or for a pattern that starts with one. So patterns that end
in a bracket or a dot are written backward, and run on the reversed text.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from raylint.knowledge.defaults import TRAINERS

_ALGORITHMS = ("PPO", "IMPALA", "Impala", "DQN", "SAC", "BC", "CQL", "IQL", "MARWIL", "DreamerV3")

# Words that only Ray uses, so that a fragment with no imports is recognised.
_TELLING = (
    *(".remote(", "Tuner(", "Tuner.restore(", "tune.run(", "with_resources(", "ScalingConfig("),
    *("serve.deployment", ".map_batches(", "placement_group(", "PlacementGroupFactory("),
    *("RayStrategy(", "PPOConfig(", "LLMConfig(", "num_gpus=", "ray_actor_options"),
)
_CALLS = (
    *("ray.init(", "ray.remote", "ray.method", "@remote", "get_gpu_ids(", "get_accelerator_ids("),
    *(".options(", ".map_batches(", ".map_groups(", ".submit_job(", "RuntimeEnv("),
    *("placement_group(", "with_resources(", "run_experiments(", "Tuner(", "Tuner.restore("),
    *("tune.run(", "ScalingConfig(", "PlacementGroupFactory(", "serve.deployment", "serve.run("),
    *("RayStrategy(", "RayShardedStrategy(", "RayPlugin(", "LLMConfig(", "ProcessorConfig("),
    *("from_engine_args(", "from_vllm_config(", "accelerator_type:"),
    *(f"{name}Trainer(" for name in TRAINERS),
    *(f"{name}{suffix}(" for name in _ALGORITHMS for suffix in ("Config", "")),
)
# Calls that are Ray's only in a file that also holds one of some other words.
_CALLS_BESIDE = {
    **dict.fromkeys(('"cpu":', '"gpu":', "'cpu':", "'gpu':"), ("bundle", "resources_per_worker")),
    ".hyperparameter_search(": ("resources_per_trial",),
    ".bind(": ("serve", "ray.dag"),
    "Pool(": ("ray.util.multiprocessing", "ray.util import multiprocessing"),
    "LLM(": ("vllm", "distributed_executor_backend"),
    ".add_node(": ("cluster_utils", "resources="),
    **dict.fromkeys(
        (".map(", ".flat_map(", ".filter("),
        ("ray.data", "ray import data", "concurrency=", "num_gpus="),
    ),
}
_RAY = re.compile(rb"ray(?:\b|_lightning)(?<![A-Za-z0-9_]ray)")
_RAY_AS_CODE = re.compile(rb"\b(?:import|from)[^\n#]{0,80}[ ,]ray(?:\b|_lightning)|\bray\.\w")
_TELLING_BYTES = tuple(word.encode() for word in _TELLING)
_RECEIVER = re.compile(r"(?:(\w+|[])])\.)?\w*\Z")
# A comment runs to its line's end and the gap is bounded, or a row of `#` takes exponential time.
_GAP_AFTER_DOT = re.compile(r"\.(?:\s|#.*\n){1,200}(?=\w+\s*[.(])")
_GAPS_BEFORE = {mark: re.compile(rf"\{mark}[ \t]+(?=\w)") for mark in ".("}
_CALLEES = (re.escape(word[-2::-1]) for word in _CALLS if word.endswith("("))
_CALL_BACKWARD = re.compile(rf"\((?:{'|'.join(_CALLEES)})")
_UNCALLED = [word for word in _CALLS if not word.endswith("(")]
_IMPORT = re.compile(r"import (\([^)]*|.*)")
_RENAMED = re.compile(
    r"import ray[\w.]* as "
    r"|from ray[\w.]* import (?:\([^)]*|[^\n]*)\b(?:as|init|run|deployment|remote)\b"
)


def speaks_of_ray(data: bytes) -> bool:
    """Whether Python code names Ray, or is a fragment or a launcher that uses its words."""
    return bool(_RAY.search(data)) or _holds_telling_word(data)


def uses_ray(data: bytes) -> bool:
    """Like `speaks_of_ray`, but the bare word in a comment or a string does not count."""
    return bool(_RAY_AS_CODE.search(data)) or _holds_telling_word(data)


def _holds_telling_word(data: bytes) -> bool:
    return any(word in data for word in _TELLING_BYTES)


def _occurrences(text: str, word: str) -> list[int]:
    found, start = [], text.find(word)
    while start >= 0:
        found.append(start)
        start = text.find(word, start + 1)
    return found


def _may_launch(text: str, at: int) -> bool:
    """`f.remote(`, `self.f.remote(` and `module.f.remote(` may; `actor.method.remote(` does not."""
    receiver = _RECEIVER.search(text, max(0, at - 80), at)
    owner = receiver[1] if receiver else None
    if owner is None or owner in ("self", "cls"):
        return True
    return owner in _imported_words(text)


@lru_cache(maxsize=1)
def _imported_words(text: str) -> set[str]:
    return set(re.findall(r"\b(?!\d)\w+", " ".join(_IMPORT.findall(text))))


@lru_cache(maxsize=2)  # `has_spaced_callee` asks about the same text
def call_sites(text: str) -> Sequence[int]:
    """Where Python code may hand Ray a request: the offset of each callee's last character."""
    words = _UNCALLED + [
        word
        for word, signs in _CALLS_BESIDE.items()
        if word in text and any(sign in text for sign in signs)
    ]
    found = {at + len(w.rstrip("(")) - 1 for w in words for at in _occurrences(text, w)}
    found.update(len(text) - match.start() - 2 for match in _CALL_BACKWARD.finditer(text[::-1]))
    launches = (at for at in _occurrences(text, ".remote(") if _may_launch(text, at))
    return sorted(found.union(at + len("remote") for at in launches))


def renames_ray(text: str) -> bool:
    """Whether an import gives Ray's calls names that `call_sites` does not know."""
    return _RENAMED.search(text) is not None


def has_spaced_callee(text: str) -> bool:
    """Whether a call site such as `ray. remote (` slips past `call_sites`."""
    tight = _tightened(text)
    sites = call_sites(tight) if tight != text else []
    return bool(sites) and len(sites) > len(call_sites(text))


def _tightened(text: str) -> str:
    backward = _GAP_AFTER_DOT.sub(".", text)[::-1]
    for mark, gap in _GAPS_BEFORE.items():
        backward = gap.sub(mark, backward)
    return backward[::-1]


def is_entry(text: str) -> bool:
    """Whether Python code that speaks of Ray may hold a call site."""
    return bool(call_sites(text) or renames_ray(text) or has_spaced_callee(text))
