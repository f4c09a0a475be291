"""What a call that cannot be followed says about the GPU."""

import re
from functools import cache

from raylint.apis import devices, evidence, records
from raylint.apis.evidence import ON_GPU
from raylint.apis.process import Role
from raylint.apis.session import Session
from raylint.evaluation import calls, containers
from raylint.evaluation.values import (
    MISSING,
    Arguments,
    Cell,
    Constant,
    Instance,
    Mapping,
    Object,
    Symbol,
    Value,
    is_none,
    text_of,
    whole_number,
)
from raylint.knowledge import frameworks as known
from raylint.model.workloads import Sign

_MOVES = (".to", ".cuda", ".cpu")
_IS_A_MODULE = re.compile(
    r"torch\.(nn\.[A-Z]|jit\.load)|.*\.from_pretrained\(\)|torchvision\.models"
)
_SPREADS = ("auto", "balanced", "balanced_low_0", "sequential")


@cache
def _pattern(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.VERBOSE)


def matches(pattern: str, name: str) -> bool:
    return _pattern(pattern).match(name) is not None


def call(s: Session, callee: Symbol, arguments: Arguments) -> Value | None:
    name = callee.name
    framework = known.FRAMEWORKS.get(name.partition(".")[0], "")
    if framework:
        for pattern, handler in (
            (known.IS_AVAILABLE, devices.is_available),
            (known.COUNTS_DEVICES, devices.device_count),
            (known.LISTS_DEVICES, devices.device_list),
            (known.NAMES_DEVICE, devices.make_device),
        ):
            if matches(pattern, name):
                return handler(s, arguments)
    if callee.step in _MOVES and callee.owner is not None:
        return _move(s, callee, arguments)
    if s.process.role is Role.WORKER:
        _observe(s, callee, arguments, framework)
    if name == "builtins.print":
        evidence.shown(s, arguments.values(), arguments.place)
    if framework and not arguments.decorating:
        return _framework_call(s, callee, arguments, framework)
    if any(key in arguments.named for key in known.DEVICE_KEYWORDS):
        given = [
            arguments.named[key].value for key in known.DEVICE_KEYWORDS if key in arguments.named
        ]
        if any(devices.target_of(o).on_gpu is not False for v in given for _, o in s.m.options(v)):
            evidence.add(s, Sign.MAYBE_GPU, arguments.place)
    return _same_device(s, callee, arguments)


def _same_device(s: Session, callee: Symbol, arguments: Arguments) -> Value | None:
    owner = callee.owner
    if not isinstance(owner, Object) or callee.step[1:] not in known.STAYS_ON_DEVICE:
        return None
    if isinstance(owner, Instance) and callee.step != ".state_dict":
        return owner
    result = calls.unknown_result(s.m, callee, arguments)
    if ON_GPU in owner.attributes:
        result.attributes[ON_GPU] = s.m.read(owner, ON_GPU)
    return result


def _on_device(
    s: Session, cell: Cell, arguments: Arguments, framework: str, numbers: bool
) -> Value:
    """Records the use of a device, and gives whether it is a GPU, as a value."""

    def use(option: Value) -> Value:
        target = devices.target_of(option, numbers)
        if target.on_gpu:
            devices.use(s, target, arguments.place, cell.written, framework)
            s.moved_to_gpu = True
            return Constant(True, arguments.place, literal=True)
        if target.on_gpu is False:
            return Constant(False)
        if text_of(option) in _SPREADS:
            evidence.uses_gpu(s, Sign.GPU_IF_PRESENT, arguments.place, framework)
            evidence.add(s, Sign.SEVERAL_GPUS, arguments.place)
        elif not (
            isinstance(option, Symbol)
            and matches(r"torch\.(b?float|u?int|half|long|double|bool)", option.name)
        ):
            evidence.add(s, Sign.MAYBE_GPU, arguments.place)
            evidence.lose_sight(s, records.unknown(s.m, option, cell.written))
        return Symbol(arguments.place)

    return s.m.each(cell.value, use)


def _move(s: Session, callee: Symbol, arguments: Arguments) -> Value:
    m, owner, place = s.m, callee.owner, arguments.place
    cell = arguments.cell(0, "device")
    if callee.step == ".cuda":
        index = m.narrow(cell.value) if cell else MISSING
        plain = index is MISSING or (isinstance(index, Constant) and index.value is None)
        named = isinstance(index, devices.Device) or text_of(index) is not None
        gpu = Constant("cuda", place)
        device = gpu if plain else index if named else devices.Device(place, gpu, index)
        cell = Cell(device, written=cell.written if cell else None)
    moved: Value = Constant(False) if callee.step == ".cpu" else MISSING
    if cell and callee.step != ".cpu":
        is_torch = isinstance(owner, Instance) or callee.name.startswith("torch.")
        moved = _on_device(s, cell, arguments, "PyTorch", numbers=is_torch)
    name = owner.name if isinstance(owner, Symbol) else ""
    is_module = isinstance(owner, Instance) or bool(
        _IS_A_MODULE.match(name) and name.count("()") == 1
    )
    if isinstance(owner, Object) and (is_module or arguments.discarded):
        if moved is not MISSING:
            m.write(owner, ON_GPU, moved)
        return owner
    result = Symbol(place, callee.sources, f"{callee.name or 'torch.Tensor.to'}()")
    if isinstance(owner, Object) and moved is MISSING:
        moved = m.read(owner, ON_GPU)
    if not name and not any(getattr(option, "value", None) for _, option in m.options(moved)):
        result.name = ""
    result.attributes[ON_GPU] = moved
    return m.new(result)


def _framework_call(
    s: Session, callee: Symbol, arguments: Arguments, framework: str
) -> Value | None:
    m, name, place = s.m, callee.name, arguments.place
    if callee.step[1:] in known.MEMORY_SETTERS:
        evidence.add(s, Sign.LIMITS_MEMORY, place, framework)
    if matches(known.NEEDS_NO_CARD, name):
        return None
    evidence.add(s, Sign.FRAMEWORK, place, framework)
    if matches(known.SEVERAL_GPUS, name):
        evidence.add(s, Sign.SEVERAL_GPUS, place)
    if matches(known.BOOSTER_TRAINS, name):
        _booster(s, arguments, framework)
        return None
    if framework == "ONNX Runtime" and callee.step == ".InferenceSession":
        _providers(s, arguments, framework)
        return None
    by_position = matches(known.FIRST_ARGUMENT_IS_DEVICE, name)
    cell = arguments.cell(0 if by_position else None, *known.DEVICE_KEYWORDS)
    if name in ("torch.load", "torch.jit.load") and len(arguments.positional) > 1:
        cell = arguments.positional[1]
    if name.endswith(".Trainer") and (count := arguments.named.get("gpus")):
        cell = Cell(Constant("cuda" if whole_number(m.narrow(count.value)) else "?"))
    if cell and isinstance(m.narrow(cell.value), Mapping):
        return None
    is_direct = "()" not in name
    if is_direct and framework in known.TAKES_ALL_MEMORY and not by_position:
        evidence.add(s, Sign.TAKES_ALL_MEMORY, place, framework)
    if cell and not is_none(m.narrow(cell.value)):
        moved = _on_device(s, cell, arguments, framework, numbers=framework != "JAX")
        if by_position and isinstance(moved, Symbol) and matches(known.NEEDS_GPU, name):
            evidence.uses_gpu(s, Sign.NEEDS_GPU, place, framework)
            evidence.add(s, Sign.SEVERAL_GPUS, place)
        if by_position and isinstance(moved, Constant) and not moved.value:
            evidence.add(s, Sign.SETS_DEVICES, place)
        result = m.new(calls.unknown_result(m, callee, arguments))
        if framework == "PyTorch" and not by_position:
            result.attributes[ON_GPU] = moved
        return result
    if matches(known.NEEDS_GPU, name) and (is_direct or framework == "Numba"):
        evidence.uses_gpu(s, Sign.NEEDS_GPU, place, framework)
        if framework in ("CuPy", "RAPIDS") and ".cuda." not in name:
            s.moved_to_gpu = True
            result = m.new(calls.unknown_result(m, callee, arguments))
            result.attributes[ON_GPU] = Constant(True, place, literal=True)
            return result
    elif is_direct and matches(known.GPU_IF_PRESENT, name):
        evidence.uses_gpu(s, Sign.GPU_IF_PRESENT, place, framework)
    return _same_device(s, callee, arguments)


def _booster(s: Session, arguments: Arguments, framework: str) -> None:
    m, place = s.m, arguments.place
    parameters = arguments.get(0, "params")
    settings = containers.joined(m, place, parameters, records.named(m, arguments))
    if settings.gap or "xgb_model" in settings.cells:
        evidence.add(s, Sign.MAYBE_GPU, place, framework)

    def judge(value: Value) -> None:
        text = text_of(value)
        if text is not None and re.match("cuda|gpu", text, re.I):
            # XGBoost falls back to the CPU with a warning; naming the GPU still shows the intent.
            evidence.uses_gpu(s, Sign.NEEDS_GPU, value.place or place, framework)
        elif text is None and value is not MISSING:
            evidence.add(s, Sign.MAYBE_GPU, place, framework)

    for key in known.BOOSTER_KEYS:
        if key in settings.cells:
            m.each(settings.cells[key].value, judge)


def _providers(s: Session, arguments: Arguments, framework: str) -> None:
    def judge(listed: Value) -> None:
        found = [item.value for item in containers.reach(s.m, listed)]
        names = {text_of(value) for value in found}
        if names.intersection(known.GPU_PROVIDERS):
            falls_back = "CPUExecutionProvider" in names
            sign = Sign.GPU_IF_PRESENT if falls_back else Sign.NEEDS_GPU
            evidence.uses_gpu(s, sign, arguments.place, framework)
        elif "CPUExecutionProvider" not in names:
            evidence.add(s, Sign.MAYBE_GPU, arguments.place, framework)

    s.m.each(arguments.get(2, "providers"), judge)


def _observe(s: Session, callee: Symbol, arguments: Arguments, framework: str) -> None:
    """Keeps track of whether everything that a worker does is understood."""
    name, place = callee.name, arguments.place
    if matches(known.STARTS_COLLECTIVE, name):
        _collective(s, arguments, by_torch=name.startswith("torch"))
    if matches(known.GPU_IF_RESERVED, name):
        evidence.uses_gpu(s, Sign.GPU_IF_RESERVED, place, "Ray Train")
    if name in ("time.sleep", "asyncio.sleep"):
        evidence.add(s, Sign.SLEEPS, place)
    if matches(known.HEAVY_ON_CPU, name):
        evidence.add(s, Sign.HEAVY_CPU, place)
    if matches(known.COMPUTES_ON_CPU, name):
        evidence.add(s, Sign.COMPUTES, place)
    if s.process.opaque is None and not _understood(s, callee, arguments, framework):
        evidence.lose_sight(s, records.unknown(s.m, Symbol(place)))


def _understood(s: Session, callee: Symbol, arguments: Arguments, framework: str) -> bool:
    name = callee.name
    if not name:
        return callee.step[1:] in known.PLAIN_METHODS
    if name.partition(".")[0] in known.BOOSTERS:
        return not matches(r"\w+\.(Booster|dask|spark)|.*load_model", name)
    if not name.startswith("torch."):
        return matches(known.CPU_ONLY, name)
    if matches(known.NEEDS_NO_CARD, name):
        return True
    if matches(known.TORCH_LEAVES_SIGHT, name):
        return name in ("torch.load", "torch.jit.load") and "map_location" in arguments.named
    # An argument from elsewhere may already be on a GPU.
    foreign = any(isinstance(value, Symbol) and not value.name for value in arguments.values())
    return not foreign or "()" in name or matches(known.TORCH_MAKES_TENSOR, name)


def _collective(s: Session, arguments: Arguments, by_torch: bool) -> None:
    backend = s.m.narrow(arguments.get(0 if by_torch else 2, "backend"))
    size = whole_number(s.m.narrow(arguments.get(None if by_torch else 0, "world_size")))
    is_nccl = (text_of(backend) or "").lower() == "nccl" or (backend is MISSING and not by_torch)
    if is_nccl and evidence.uses_gpu(s, Sign.NEEDS_GPU, arguments.place) is Sign.NEEDS_GPU:
        if size != 1:
            evidence.add(s, Sign.NCCL, arguments.place)
