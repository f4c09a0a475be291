"""The byte tests that decide, before any parsing, which files may matter."""

import re

CALL_SITE = re.compile(
    r"""\bray\.(?:init|get_gpu_ids|remote|method)\b | \bremote(?:\(|\s*$)
    | \.(?:options|bind|map_batches|map_groups|submit_job|add_node|env_runners|learners)\(
    | \b(?:get_gpu_ids|get_accelerator_ids|placement_group|with_resources|run_experiments)\(
    | \b(?:Tuner|Tuner\.restore|tune\.run|ScalingConfig|PlacementGroupFactory|RuntimeEnv)\(
    | \b(?:Torch|Tensorflow|XGBoost|LightGBM|DataParallel|Horovod|Jax)Trainer\(
    | \b(?:Ray(?:Sharded)?|HorovodRay)(?:Strategy|Plugin)\( | \bserve\.(?:deployment|run)\b
    | \b(?:PPO|APPO|IMPALA|Impala|DQN|SAC|BC|CQL|IQL|MARWIL|DreamerV3|vLLMEngineProcessor|LLM)Config\(
    | \b(?:LLM|Pool|PPO|APPO|IMPALA|DQN|SAC)\( | \bfrom_engine_args\( | accelerator_type:
    | \.(?:map|flat_map|filter)\((?=[^\n]*\n?(?:[^\n]*\n){0,8}?[^\n]*(?:num_[cg]pu|concurrency|compute=|remote_args))""",
    re.VERBOSE | re.MULTILINE,
)
"""Where Python code may hand Ray a request."""

_RAY = re.compile(rb"ray\b(?<![A-Za-z0-9_]ray)|ray_lightning")
_ALIASED = re.compile(
    rb"import ray[\w.]* as |from ray[\w.]* import [^\n]*\b(?:as|init|run|deployment|remote|\*|\()"
)
_WITHOUT_THE_WORD = re.compile(
    rb"\.remote\(|Tuner[.(]|tune\.(?:run|with_resources|PlacementGroupFactory)\(|ScalingConfig\("
    rb"|serve\.deployment|\.map_batches\(|placement_group\(|with_resources\(|RayStrategy\("
    rb"|PlacementGroupFactory\(|(?:PPO|IMPALA|DQN|SAC|LLM)Config\(|\.options\([^)]*(?:num_|ray_)"
)
_PYTHON = (".py", ".ipynb")


def speaks_of_ray(data: bytes) -> bool:
    """Whether Python code names Ray, or is a fragment or a launcher that uses its words."""
    return bool(_RAY.search(data) or _WITHOUT_THE_WORD.search(data))


def is_entry(data: bytes) -> bool:
    """Whether a Python file may hold a call site."""
    if not speaks_of_ray(data):
        return False
    text = data.decode("utf-8", "replace").replace("\\n", "\n")
    return bool(CALL_SITE.search(text) or _ALIASED.search(data))


def may_matter(path: str, data: bytes) -> bool:
    """False only for a file that is neither an entry point nor about a cluster."""
    if path.endswith(_PYTHON):
        return speaks_of_ray(data) or b"RAY_" in data
    return True
