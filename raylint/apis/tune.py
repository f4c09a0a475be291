"""Ray Tune: `Tuner`, `Tuner.restore` and `tune.run`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from raylint.apis import launching, records, requests, rllib, train, trainables
from raylint.apis.launching import Worker
from raylint.apis.records import Record
from raylint.apis.session import Handler, Session
from raylint.apis.spelling import spell
from raylint.apis.surroundings import code_around
from raylint.apis.trainables import Wrap
from raylint.evaluation import containers, objects
from raylint.evaluation.values import (
    MISSING,
    NONE,
    Arguments,
    Cell,
    Choice,
    Class,
    Function,
    Instance,
    Mapping,
    Native,
    Partial,
    Symbol,
    Value,
    is_none,
    product,
    text_of,
)
from raylint.knowledge import defaults
from raylint.model.data import Site, Style, Unknown
from raylint.model.facts import ApiCall, Search
from raylint.model.launches import Kind, Launch, Placement
from raylint.model.places import Place
from raylint.model.requests import CPU, GPU, Amount, Bundle, Group, Slot

_WRAP_IT = 'wrap the trainable instead: `tune.with_resources(trainable, {"gpu": 1})`'
_CLASS_METHODS = ("setup", "step")


@dataclass(frozen=True)
class Grid:
    size: int | None


@dataclass
class Run:
    """Everything that decides a search's trials."""

    place: Place
    trainable: Cell
    space: Value
    samples: Value = MISSING
    limit: Value = MISSING
    resources: Cell | None = None
    searcher: Value = MISSING
    restored: bool = False
    site: Site | None = None
    """The call that takes `resources_per_trial`, where there is one."""


def identity(s: Session, trainable: Value) -> str:
    code = launching.code_of(s, trainable)
    steps = ""
    while isinstance(code, Symbol) and not code.name and code.owner and code.step != "()":
        steps = code.step + steps
        code = code.owner
    if isinstance(code, Instance):
        code = code.of
    if isinstance(code, Function | Class):
        # A script that resumes often repeats the definition instead of importing it.
        definition = code.scope.module.text[code.node.name_at : code.node.end]
        owner = code.owner.name if isinstance(code, Function) and code.owner else ""
        return f"{owner} {' '.join(definition.split())}{steps}"
    return (
        f"{code.name if isinstance(code, Symbol) and code.name else tuple(code.place or ())}{steps}"
    )


def _count(s: Session, run: Run) -> int | None:
    count = requests.count_of(s.freeze(run.samples), 1)
    for item in containers.reach(s.m, run.space):
        if isinstance(item.value, Symbol) and isinstance(item.value.meaning, Grid):
            count = product(count, item.value.meaning.size)
    unseen = isinstance(s.m.narrow(run.space), Symbol) or run.restored
    return None if unseen else count


def _default_request(s: Session, run: Run, trainable: Value) -> Group:
    code, written = launching.code_of(s, trainable), run.trainable.written
    reason: Unknown | None = None
    if isinstance(code, Class):
        own = objects.class_member(s.m, code, "default_resource_request")
        foreign = [b for b in objects.foreign_bases(s.m, code) if not b.name.endswith(".Trainable")]
        if isinstance(own, Function):
            method = s.m.attribute(code, "default_resource_request", run.place)
            asked = s.m.call(method, Arguments.of(run.place, _config(s, run)))
            return trainables.group_for(s, Cell(asked, written=own.place))
        reason = records.unknown(s.m, foreign[0]) if foreign else None
    elif not isinstance(code, Function | Instance) or (
        isinstance(code, Function) and code.wrapped_by
    ):
        reason = records.unknown(s.m, code, written)
    if reason:
        return trainables.request_of(reason)
    value = '{"cpu": 1, "gpu": {}}'
    if run.site:
        slot = Slot(f"resources_per_trial={value}", run.site, "resources_per_trial", value)
    elif written:
        slot = _wrap_slot(s, written, value)
    else:
        slot = Slot(f"tune.with_resources(..., {value})")
    bundle = Bundle({CPU: Amount(defaults.TRIAL_CPUS)}, written, slots={GPU: slot})
    return Group(((bundle, 1),), "PACK", written)


def _config(s: Session, run: Run) -> Value:
    """What a trial is called with. Searchers and restores add keys of their own."""
    config = containers.joined(
        s.m, run.place, MISSING if is_none(s.m.narrow(run.space)) else run.space
    )
    if run.restored or not is_none(s.m.narrow(run.searcher)):
        containers.open_up(s.m, config, Symbol(run.place))
    return config


def _request(s: Session, run: Run, trainable: Value) -> tuple[Cell | None, Value]:
    wrap = trainables.wrap_of(s, trainable)
    cell = wrap.resources if isinstance(wrap, Wrap) else run.resources
    if isinstance(wrap, Choice) or (isinstance(wrap, Wrap) and wrap.maybe):
        cell = Cell(Symbol(wrap.place or run.place))
    if cell and isinstance(s.m.narrow(cell.value), Function | Partial):
        cell = cell._replace(value=s.m.call(cell.value, Arguments.of(run.place, _config(s, run))))
    return cell, wrap


def start(s: Session, run: Run) -> None:
    s.m.each(run.trainable.value, lambda trainable: _start(s, run, trainable))


def _start(s: Session, run: Run, trainable: Value) -> None:
    m = s.m
    if (name := text_of(trainable)) is not None:
        trainable = containers.or_else(m, m.read(s.state, ("trainable", name)), trainable)
    if isinstance(trainable, train.Trainer):
        return trainable.tuned(run.space)
    cell, wrap = _request(s, run, trainable)
    trainables.note_losses(s, trainable, run.place)
    if isinstance(wrap, Wrap) and not wrap.maybe and run.resources:
        _reject_second_request(s, run.resources)

    def launch() -> None:
        stated = cell if cell and not is_none(m.narrow(cell.value)) else None
        group = trainables.group_for(s, stated) if stated else None
        count, limit = _count(s, run), requests.count_of(s.freeze(run.limit), None) or None
        if rllib.tuned(
            s, launching.code_of(s, trainable), run.space, run.place, group, count, limit
        ):
            return
        _note_search(s, run, trainable, wrap, group)
        group = group or _default_request(s, run, trainable)
        workload = launching.workload_of(s, trainable, run.trainable.written)
        request = group.bundle(0) or requests.unknown_bundle(
            Unknown(m.source(group.place), group.place)
        )
        made = launching.draft(
            s,
            Launch(
                Kind.TRIAL,
                run.place,
                workload,
                request,
                count,
                limit=limit,
                placement=Placement.GROUP_EACH,
                group=group,
            ),
        )
        arguments = Arguments.of(run.place, _config(s, run))
        if limit is None and not is_none(m.narrow(run.limit)):
            made.change(throttled=True)
        if isinstance(launching.code_of(s, trainable), Class):
            worker = Worker(s, made, launching.code_of(s, trainable), arguments)
            worker.call("setup", arguments)
            worker.call_the_rest(surely=_CLASS_METHODS)
        else:
            launching.run_function(s, made, trainable, arguments)

    s.each_world(
        [*([cell.value] if cell else []), *rllib.request_settings(s, trainable, run.space)], launch
    )
    return None


def _reject_second_request(s: Session, cell: Cell) -> None:
    if cell.key and cell.written and not is_none(s.m.narrow(cell.value)):
        place = cell.key._replace(end=cell.written.end)
        message = "the trainable already carries a request, so Tune refuses `resources_per_trial`"
        requests.reject(s, place, message, "keep one of the two", "TuneError")


def _note_search(s: Session, run: Run, trainable: Value, wrap: Value, group: Group | None) -> None:
    written = run.trainable.written
    if written is None or run.site or (run.restored and isinstance(wrap, Choice)):
        return
    wrap = next((option for _, option in s.m.options(wrap) if option is not MISSING), wrap)
    search = Search(run.place, identity(s, trainable), written, run.restored, None)
    search = replace(
        search, parameters=_parameters(s, trainable), wrap=_wrap_slot(s, written, "{}")
    )
    if isinstance(wrap, Wrap):
        resources = None if wrap.maybe else wrap.resources.written
        search = replace(search, wrapper=wrap.call_place, resources=resources, request=group)
    if "restore" in s.text(written.file) and not s.muted:
        search = replace(
            search, code=code_around(s.m.modules[written.file], written, search.resources)
        )
    s.record(search)


def _parameters(s: Session, trainable: Value) -> tuple[str, ...]:
    found: list[str] = []
    while isinstance(trainable, trainables.Trainable | Partial):
        bound = trainable.arguments if isinstance(trainable, Partial) else trainable.parameters
        found += (
            [f"{name}={s.m.source(cell.written)}" for name, cell in bound.named.items()]
            if bound
            else []
        )
        trainable = trainable.function if isinstance(trainable, Partial) else trainable.target
    return tuple(sorted(found))


def _wrap_slot(s: Session, written: Place, value: str) -> Slot:
    name, imports = spell(s, written, "tune", "with_resources")
    trainable = s.m.source(written)
    shown = f"{name}({trainable if len(trainable) < 30 else '...'}, {value})"
    return Slot(shown, Site(written, Style.BARE), "", value, name, imports)


class Tuner(Native):
    """The trials start at `fit()`. One that is never seen to be used is taken to be fitted."""

    def __init__(self, s: Session, run: Run) -> None:
        super().__init__(run.place)
        self.s = s
        self.run = run
        self.settled = False
        s.note_call(run.place)
        # A restored tuner that leaves sight may be going where only its results are read.
        s.later(
            lambda: start(s, run),
            unless=lambda: self.settled or (run.restored and s.project.mentions("get_results")),
        )

    def do_fit(self, arguments: Arguments) -> Value:
        self.settled = True
        self.s.note_call(self.run.place)
        start(self.s, self.run)
        return Symbol(arguments.place, name="ray.tune.ResultGrid()")

    def do_restore(self, arguments: Arguments) -> Value:
        return restore(self.s, arguments)

    def do_get_results(self, arguments: Arguments) -> Value:
        self.settled = True
        return Symbol(arguments.place, name="ray.tune.ResultGrid()")

    def contents(self) -> Iterator[Value]:
        yield self.run.trainable.value


def _trainable(arguments: Arguments, index: int, *names: str) -> Cell:
    return arguments.cell(index, *names) or Cell(Symbol(arguments.place))


def _limit(s: Session, stated: Value, searcher: Value) -> Value:
    searcher = s.m.narrow(searcher)
    is_limiter = is_none(s.m.narrow(stated)) and isinstance(searcher, Record)
    return records.setting(s.m, searcher, "max_concurrent") if is_limiter else stated


def tune_config(s: Session, arguments: Arguments) -> Value:
    record = Record(s.m, "TuneConfig", arguments)
    requests.takes_no_resources(s, s.table(record.settings), "`TuneConfig`", _WRAP_IT)
    return record


def _searcher(s: Session, arguments: Arguments) -> Value:
    return Record(s.m, "Searcher", arguments, ["searcher", "max_concurrent"])


def tuner(s: Session, arguments: Arguments) -> Value:
    m = s.m
    settings = arguments.get(None, "tune_config")
    requests.takes_no_resources(s, s.table(records.named(m, arguments)), "`Tuner`", _WRAP_IT)
    run = Run(
        arguments.place,
        _trainable(arguments, 0, "trainable"),
        arguments.get(None, "param_space"),
        records.setting(m, settings, "num_samples"),
        _limit(
            s,
            records.setting(m, settings, "max_concurrent_trials"),
            records.setting(m, settings, "search_alg"),
        ),
    )
    run.searcher = records.setting(m, settings, "search_alg")
    if hidden := arguments.named.get("_tuner_kwargs"):
        run.resources = Cell(records.setting(m, hidden.value, "resources_per_trial"))
    return Tuner(s, run)


def restore(s: Session, arguments: Arguments) -> Value:
    trainable = _trainable(arguments, 1, "trainable")
    return Tuner(
        s, Run(arguments.place, trainable, arguments.get(None, "param_space"), restored=True)
    )


def run(s: Session, arguments: Arguments) -> Value:
    s.note_call(arguments.place)
    advice = 'write `resources_per_trial={"gpu": 1}`'
    options = s.table(records.named(s.m, arguments))
    s.record(ApiCall("tune", "`tune.run`", options, "TypeError", False, advice=advice))
    resources = arguments.named.get("resources_per_trial")
    if resources:
        trainables.state_request(s, resources)
    elif arguments.gap:
        resources = Cell(arguments.gap)
    start(
        s,
        Run(
            arguments.place,
            _trainable(arguments, 0, "run_or_experiment", "run"),
            arguments.get(None, "config"),
            arguments.get(None, "num_samples"),
            _limit(
                s, arguments.get(None, "max_concurrent_trials"), arguments.get(None, "search_alg")
            ),
            resources,
            arguments.get(None, "search_alg"),
            site=arguments.site,
        ),
    )
    return Symbol(arguments.place, name="ray.tune.ExperimentAnalysis()")


def run_experiments(s: Session, arguments: Arguments) -> Value:
    experiments = s.m.narrow(arguments.get(0, "experiments"))
    for cell in experiments.cells.values() if isinstance(experiments, Mapping) else ():
        spec = s.m.narrow(cell.value)
        if isinstance(spec, Mapping) and spec.place:
            given = {str(name): entry for name, entry in spec.cells.items()}
            run(s, Arguments(spec.place, named=given, gap=spec.gap, site=spec.site))
    return Symbol(arguments.place)


def grid_search(s: Session, arguments: Arguments) -> Value:
    result = Symbol(arguments.place, name="ray.tune.grid_search()")
    result.meaning = Grid(containers.length(s.m, s.m.narrow(arguments.get(0, "values"))))
    return result


def register_trainable(s: Session, arguments: Arguments) -> Value:
    name = text_of(s.m.narrow(arguments.get(0, "name")))
    s.m.write(s.state, ("trainable", name), arguments.get(1, "trainable"))
    return NONE


CALLS: dict[str, Handler] = {
    "tune.Tuner": tuner,
    "tune.Tuner.restore": restore,
    "tune.run": run,
    "tune.run_experiments": run_experiments,
    "tune.TuneConfig": tune_config,
    "tune.ConcurrencyLimiter": _searcher,
    "tune.BasicVariantGenerator": _searcher,
    "tune.grid_search": grid_search,
    "tune.register_trainable": register_trainable,
}
