"""Ray Core: tasks, actors and placement groups."""

import re
from dataclasses import replace

from raylint.apis import devices, evidence, launching, lifetimes, records, requests
from raylint.apis.launching import Worker
from raylint.apis.process import Draft, Holder
from raylint.apis.records import Record
from raylint.apis.session import Handler, MethodHandler, Session, cell_values
from raylint.evaluation import containers, objects
from raylint.evaluation.entry import symbolic_arguments
from raylint.evaluation.machine import ANY_EXCEPTION, Machine
from raylint.evaluation.values import (
    MISSING,
    NONE,
    Arguments,
    Builtin,
    Cell,
    Class,
    Function,
    Instance,
    Mapping,
    Native,
    Sequence,
    Symbol,
    Value,
    is_none,
    text_of,
    whole_number,
)
from raylint.fixing import rewrite
from raylint.knowledge import defaults
from raylint.knowledge.options import resource_meant
from raylint.model.data import Items, Table, Unknown, number, string
from raylint.model.facts import ApiCall, Discard
from raylint.model.findings import Edit, Label
from raylint.model.launches import Kind, Launch, Placement
from raylint.model.places import Place
from raylint.model.requests import CPU, Amount, Bundle, Group
from raylint.model.workloads import Evidence, Sign, Workload

_SCHEDULING = ("scheduling_strategy", "placement_group", "placement_group_bundle_index")
_FIXED_AT_CREATION = "an actor's resources are fixed when it is created: ask for them there"
_STRATEGY = "PlacementGroupSchedulingStrategy"
_SHAPES_AN_ACTOR = ("num_cpus", "num_gpus", "resources", "accelerator_type", "object_store_memory")


class Definition(Native):
    """What `ray.remote` returns, and `.options()` after it."""

    def __init__(
        self, s: Session, target: Value, options: Mapping, base: "Definition | None"
    ) -> None:
        super().__init__(options.place)
        self.s = s
        self.target = target
        self.options = options
        self.root: Definition = base.root if base else self
        self.used = False
        code = launching.code_of(s, target)
        self.kind = Kind.ACTOR if isinstance(code, Class) else Kind.TASK
        self.is_known = isinstance(code, Class | Function)

    def escape(self, machine: Machine) -> None:
        self.root.used = True

    def other_attribute(self, machine: Machine, name: str, place: Place) -> Value:
        self.root.used = True
        return Symbol(place)

    def call(self, machine: Machine, arguments: Arguments) -> Value:
        return Symbol(arguments.place)

    def do_options(self, arguments: Arguments) -> Value:
        s, m = self.s, self.s.m
        s.note_call(arguments.place)
        given = records.named(m, arguments)
        api = "actor" if self.kind is Kind.ACTOR else "task.options"
        _state(s, given, api if self.is_known else "task or actor", "`.options`", self)
        merged = containers.joined(m, arguments.place, self.options, given)
        merged.site = arguments.site
        if arguments.discarded:
            discarded_options(s, arguments, "remote", requests.REQUEST_OPTIONS)
        return Definition(s, self.target, merged, self)

    def do_remote(self, arguments: Arguments) -> Value:
        self.root.used = True
        self.s.note_call(arguments.place)
        self._note_misplaced(arguments)
        subjects = cell_values(self.options, (*requests.REQUEST_OPTIONS, *_SCHEDULING))
        return self.s.each_world(subjects, lambda: self.launch(arguments))

    def _note_misplaced(self, arguments: Arguments) -> None:
        """The keywords of `.remote()` go to the user's code, which may not take them."""
        s, code = self.s, self.s.m.narrow(self.target)
        function = objects.class_member(s.m, code, "__init__") if isinstance(code, Class) else code
        parameters = function.node.parameters if isinstance(function, Function) else []
        is_plain = function is MISSING or (
            isinstance(function, Function) and not function.wrapped_by
        )
        if (
            is_plain
            and not getattr(code, "is_record", False)
            and not any(p.stars == 2 for p in parameters)
        ):
            stray = records.named(s.m, arguments)
            taken = {parameter.name for parameter in parameters}
            stray.cells = {
                n: c
                for n, c in stray.cells.items()
                if n in ("num_cpus", "num_gpus") and n not in taken
            }
            if stray.cells:
                advice = "these are the code's own arguments; resources go in `.options(...)`"
                requests.takes_no_resources(s, s.table(stray), "`.remote()`", advice)

    def do_bind(self, arguments: Arguments) -> Value:
        self.do_remote(arguments)
        return Symbol(arguments.place)

    def launch(self, arguments: Arguments, launched: bool = True) -> Value:
        s, options = self.s, self.s.table(self.options)
        count = launching.repeats(s)
        shared = options.stated("get_if_exists") is not None
        name = ("actor", string(options.get("name")))
        if shared and name[1] and isinstance(existing := s.m.read(s.state, name), Actor):
            return existing
        launch = Launch(
            self.kind,
            arguments.place,
            launching.workload_of(s, self.target, self.place),
            self._request(options),
            count=1 if shared else count,
            cpus_to_start=defaults.ACTOR_CPUS_TO_START * self._is_plain_actor(options),
            launched=launched,
            conditional=shared and s.process.launch is not None,
            reuses_process=self._reuses_process(),
        )
        made = launching.draft(s, _placed(s, launch, self.options), options.get("runtime_env"))
        if any(
            isinstance(v, Reference) and v.made and v.made.launch.request.gpus != 0
            for v in arguments.values()
        ):
            made.evidence.append(Evidence(Sign.MAYBE_GPU, arguments.place))
        arguments = _received(s, arguments)
        if self.kind is Kind.ACTOR:
            if shared:
                made.change(count=1)
            actor = Actor(s, made, self.target, arguments, None if shared else count)
            s.m.write(s.state, name, actor)
            return actor
        launching.run_function(s, made, self.target, arguments)
        return Reference(made, None)

    def _is_plain_actor(self, options: Table) -> bool:
        stated = any(options.stated(name) for name in _SHAPES_AN_ACTOR)
        return self.kind is Kind.ACTOR and options.complete and not stated

    def _request(self, options: Table) -> Bundle:
        # A fix goes where the other amounts are, and a default belongs with the definition.
        amounts = [options.stated(name) for name in requests.REQUEST_OPTIONS]
        site = next((field.site for field in amounts if field and field.site), None)
        slots = requests.option_slots(site or self.root.options.site or options.site)
        slots["max_calls"] = requests.slot(self.root.options.site, "max_calls")
        cpus = 0 if self._is_plain_actor(options) else defaults.TASK_CPUS
        request = requests.from_options(options, cpus, slots)
        if not self.is_known and not any(amounts):
            return replace(request, amounts={**request.amounts, CPU: Amount(None)})
        return request

    def _reuses_process(self) -> bool:
        decorator = self.s.table(self.root.options)
        if self.kind is Kind.ACTOR or not decorator.complete or not self.is_known:
            return False
        if calls := decorator.stated("max_calls"):
            return number(calls.value) == 0
        gpus = decorator.stated("num_gpus")
        return gpus is None or number(gpus.value) == 0

    def judge_unlaunched(self) -> None:
        s, code = self.s, self.s.m.narrow(self.target)
        if self.used or not isinstance(code, Function | Class) or not self.place or not code.place:
            return
        before = s.text(self.place.file)[max(0, self.place.start - 100) : self.place.start]
        alias = re.search(r"(\w+)\s*=\s*$", before)
        is_decorator = code.node.start <= self.place.start < code.node.end
        if is_decorator or alias:
            name = code.name if is_decorator or not alias else alias[1]
            if not s.project.is_mentioned(name, self.place):
                arguments = unknown_arguments(s, code)
                subjects = cell_values(self.options, requests.REQUEST_OPTIONS)
                s.each_world(subjects, lambda: self.launch(arguments, launched=False))


def _received(s: Session, arguments: Arguments) -> Arguments:
    """Ray replaces a reference that is an argument of its own with the value."""

    def resolved(cell: Cell) -> Cell:
        if not isinstance(cell.value, Reference):
            return cell
        is_stored = cell.value.made is None
        return cell._replace(value=cell.value.value if is_stored else Symbol(cell.written))

    named = {name: resolved(cell) for name, cell in arguments.named.items()}
    return replace(arguments, positional=list(map(resolved, arguments.positional)), named=named)


def unknown_arguments(s: Session, code: Function | Class) -> Arguments:
    """For code that nothing calls: its defaults, and unknowns for the rest."""
    function = objects.class_member(s.m, code, "__init__") if isinstance(code, Class) else code
    place = code.place or Place(s.path, 0, 0)
    if not isinstance(function, Function):
        return Arguments(place)
    arguments = symbolic_arguments(s.m, function, isinstance(code, Class), code.name, True)
    arguments.place = place
    return arguments


def _state(s: Session, given: Mapping, api: str, title: str, of: Definition | None = None) -> None:
    def state() -> None:
        options = s.table(given)
        slots = requests.option_slots(options.site)
        if of and api == "task.options":
            slots["max_calls"] = requests.slot(of.root.options.site, "max_calls")
        s.record(ApiCall(api, title, options, exhaustive=of is None or of.is_known, slots=slots))
        requests.state_options(s, options)

    if not s.muted:
        s.each_world(cell_values(given, requests.REQUEST_OPTIONS), state)


def discarded_options(
    s: Session, arguments: Arguments, launcher: str, names: tuple[str, ...]
) -> None:
    if not any(name in arguments.named for name in names):
        return
    file, start, end = place = arguments.place
    text = s.text(file)
    owner, dot, options = text[start:end].partition(".options(")
    uses = list(re.finditer(rf"(?<![\w.]){re.escape(owner)}(?=\.{launcher}\()", text[end:]))
    fix = None
    if len(uses) == 1 and rewrite.indent_of(text, start) is not None:
        line = Place(file, rewrite.line_start(text, start), rewrite.next_line(text, end))
        at = end + uses[0].end()
        following = text[line.end :].lstrip("\r\n")
        indent = following[: len(following) - len(following.lstrip())]
        follows = rewrite.indent_of(text, start) == indent
        same_scope = not re.search(r"^\s*(def|class|return)\b", text[end:at], re.M)
        if follows and same_scope and not text[end : line.end].strip():
            moved = [Edit(line, ""), rewrite.insertion(file, at, dot + options)]
            fix = rewrite.fix_of(f"Chain `.options(...)` to `.{launcher}(...)`", moved)
    s.record(
        Discard(
            Label(place, "the result is thrown away"),
            f"these options never apply: `.options` returns a copy and leaves `{owner}` as it was",
            f"launch the result: `{owner}.options(...).{launcher}(...)`",
            fix,
            subjects=tuple(Place(file, end + u.start(), end + u.start()) for u in uses),
        )
    )


def remote(s: Session, arguments: Arguments) -> Value:
    options = records.named(s.m, arguments)
    if not arguments.positional and not arguments.more_positional:
        # The options are judged once it is known whether they are for a task or an actor.
        applied: list[Arguments] = []

        def decorate(inner: Arguments) -> Value:
            applied.append(inner)
            return _define(s, inner.get(0), options, arguments.place)

        s.later(lambda: _state(s, options, "task or actor", "`ray.remote`"), lambda: applied)
        return Builtin(decorate)
    if not arguments.decorating:
        options.site = None
    if arguments.more_positional and not arguments.positional:
        return Symbol(arguments.place)
    return _define(s, arguments.get(0), options, arguments.place)


def _define(s: Session, target: Value, options: Mapping, place: Place) -> Value:
    def define(option: Value) -> Value:
        s.note_call(place)
        definition = s.m.new(Definition(s, option, options, None))
        api = definition.kind.value if definition.is_known else "task or actor"
        _state(s, options, api, "`ray.remote`")
        if place.file == s.path:
            s.later(definition.judge_unlaunched)
        return definition

    return s.m.each(target, define)


def _placed(s: Session, launch: Launch, options: Mapping) -> Launch:
    m = s.m
    strategy = m.narrow(records.setting(m, options, "scheduling_strategy"))
    source = strategy if isinstance(strategy, Record) and strategy.kind == _STRATEGY else options
    group = m.narrow(records.setting(m, source, "placement_group"))
    if isinstance(group, PlacementGroup):
        index = m.narrow(records.setting(m, source, "placement_group_bundle_index"))
        position = whole_number(index)
        position = position if position is not None and position >= 0 else None
        return replace(launch, placement=Placement.INSIDE, group=group.group, bundle_index=position)
    if is_none(strategy) and (group is MISSING or text_of(group) == "default"):
        return launching.inherited_placement(s, launch)
    affine = isinstance(strategy, Symbol) and "Node" in strategy.name
    if is_none(group) and (source is strategy or is_none(strategy) or text_of(strategy) or affine):
        return replace(launch, spread=affine or text_of(strategy) == "SPREAD")
    return replace(launch, placement=Placement.UNKNOWN)


class Reference(Native):
    """An object reference."""

    def __init__(self, made: Draft | None, holder: Holder | None, value: Value = MISSING) -> None:
        super().__init__()
        self.made = made
        self.holder = holder
        self.value = value


class Actor(Native):
    def __init__(
        self, s: Session, made: Draft, target: Value, arguments: Arguments, count: int | None
    ) -> None:
        super().__init__(arguments.place)
        self.s = s
        self.made = made
        self.worker = Worker(s, made, target, arguments)
        self.holder = lifetimes.hold(s, made, count, self)
        if count is None and made.launch.count == 1:
            self.holder.ended = any(
                h.draft is made for h in s.process.holders if h is not self.holder
            )
        if made.processes and self.worker.process is made.processes[0]:
            s.later(self._call_the_rest)

    def _call_the_rest(self) -> None:
        methods = self.worker.methods()
        text = self.s.text(self.made.launch.place.file)
        surely = [name for name in methods if len(methods) == 1 or f".{name}.remote(" in text]
        # A call that was not followed may be meant for a twin that has another request.
        twins = [d.launch for d in self.s.drafted if d.launch.workload == self.made.launch.workload]
        unseen = not self.worker.called and len({twin.request.gpus for twin in twins}) <= 1
        everything = not self.made.launch.launched
        self.worker.call_the_rest(methods if everything else surely if unseen else ())

    def escape(self, machine: Machine) -> None:
        self.holder.ended = True

    def attribute(self, machine: Machine, name: str, place: Place) -> Value:
        return ActorMethod(self, name)


class ActorMethod(Native):
    def __init__(self, actor: Actor, name: str) -> None:
        super().__init__()
        self.actor = actor
        self.name = name

    def do_options(self, arguments: Arguments) -> Value:
        s = self.actor.s
        s.note_call(arguments.place)
        options = s.table(records.named(s.m, arguments))
        requests.takes_no_resources(s, options, "an actor's method", _FIXED_AT_CREATION)
        return self

    def do_remote(self, arguments: Arguments) -> Value:
        actor, s = self.actor, self.actor.s
        if self.name == "__ray_call__":
            actor.made.evidence.append(Evidence(Sign.SETS_DEVICES, arguments.place))
        elif actor.worker.process is not s.process and s.nesting < launching.MAX_NESTING:
            actor.worker.call(self.name, _received(s, arguments))
        instance = actor.worker.instance
        exits = isinstance(instance, Instance) and "exit_actor" in instance.of.scope.module.text
        reference = Reference(actor.made, actor.holder)
        if self.name == "__ray_terminate__" or exits:
            actor.holder.ended = actor.holder.killed = True
        return reference

    def escape(self, machine: Machine) -> None:
        self.actor.escape(machine)


class PlacementGroup(Native):
    def __init__(self, s: Session, group: Group, place: Place) -> None:
        super().__init__(place)
        self.group = group
        workload = Workload("placement group", place)
        launch = Launch(Kind.GROUP, place, workload, Bundle({}), launching.repeats(s))
        self.made = launching.draft(s, replace(launch, placement=Placement.GROUP_EACH, group=group))
        self.holder = lifetimes.hold(s, self.made, launch.count, self)

    def do_ready(self, arguments: Arguments) -> Value:
        return Reference(self.made, self.holder)

    def do_wait(self, arguments: Arguments) -> Value:
        # Code that asks whether the group came up is ready for the answer no.
        self.made.expected_to_fail |= not arguments.discarded
        return Symbol(arguments.place)

    def escape(self, machine: Machine) -> None:
        self.holder.ended = True


def placement_group(s: Session, arguments: Arguments) -> Value:
    given = records.named(s.m, arguments, ["bundles", "strategy"])

    def reserve() -> Value:
        options = s.table(given)
        s.record(ApiCall("placement_group", "`placement_group`", options, "TypeError", False))
        bundles = options.get("bundles") or options.gap or Unknown("bundles")
        strategy = options.get("strategy") or options.gap
        group = requests.group_of(bundles, strategy, arguments.place)
        requests.state_group(s, group)
        if isinstance(bundles, Table):
            message = "`placement_group` takes a list of bundles"
            requests.reject(s, bundles.place, message, "put the dict in a list")
        for bundle, count in group.runs if isinstance(bundles, Items) else ():
            if count and not bundle.unknown and not bundle.known:
                requests.reject(s, bundle.place, "a bundle cannot be empty", "give it a resource")
        if (name := string(strategy)) and not re.fullmatch("(STRICT_)?(PACK|SPREAD)", name):
            advice = "use PACK, SPREAD, STRICT_PACK or STRICT_SPREAD"
            requests.reject(
                s, strategy.place if strategy else None, f"{name!r} is not a strategy", advice
            )
        return PlacementGroup(s, group, arguments.place)

    return s.each_world(cell_values(given, ["bundles", "strategy"]), reserve)


def wait_for(s: Session, value: Value, place: Place, blocks: bool = True) -> Value | None:
    """`ray.get` and `await`."""
    m = s.m
    references = [
        i.value for i in containers.reach(m, value, limit=200) if isinstance(i.value, Reference)
    ]
    launching.note_wait(s, [reference.made for reference in references if reference.made])
    last: Holder | None = None
    for reference in references:
        if made := reference.made:
            made.expected_to_fail |= ANY_EXCEPTION in m.catching or (
                bool(m.catching) and not blocks
            )
            if blocks and not made.launch.awaited:
                made.change(awaited=True)
            holder = reference.holder or Holder(made, 1, m.guard, 0)
            order = s.process.holders
            if (
                last is None
                or holder not in order
                or (last in order and order.index(holder) > order.index(last))
            ):
                last = holder
    if last and blocks and not last.ended:
        lifetimes.gather(s, last, [value], waiting=True)
    if isinstance(value, Reference):
        return value.value if value.made is None else Symbol(place)
    return Symbol(place) if references else None


def get(s: Session, arguments: Arguments) -> Value:
    value = s.m.narrow(arguments.get(0, "object_refs"))
    blocks = is_none(s.m.narrow(arguments.get(None, "timeout")))
    if s.process.launch and not isinstance(value, Reference | Sequence):
        evidence.lose_sight(s, records.unknown(s.m, Symbol(arguments.place)))
    return wait_for(s, value, arguments.place, blocks) or Symbol(arguments.place)


def put(s: Session, arguments: Arguments) -> Value:
    """The store keeps a copy, so a later move to the GPU does not reach it."""
    value = s.m.narrow(arguments.get(0, "value"))
    if isinstance(value, Symbol | Instance) and evidence.ON_GPU not in value.attributes:
        value = Symbol(arguments.place, value.sources, getattr(value, "name", ""))
    return Reference(None, None, value)


def wait(s: Session, arguments: Arguments) -> Value:
    launching.note_wait(s, s.process.children)
    return Symbol(arguments.place, name="ray.wait()")


def gather_all(s: Session, arguments: Arguments) -> Value:
    return containers.tuple_of(s.m, arguments.place, *arguments.values())


def end(s: Session, arguments: Arguments) -> Value:
    for _, value in s.m.options(arguments.get(0, "actor", "placement_group")):
        if isinstance(value, Actor | PlacementGroup):
            value.holder.ended = value.holder.killed = True
        else:
            lifetimes.end_all(s, Kind.ACTOR, Kind.GROUP)
    return NONE


def method(s: Session, arguments: Arguments) -> Value:
    options = s.table(records.named(s.m, arguments))
    requests.takes_no_resources(s, options, "`ray.method`", _FIXED_AT_CREATION, "AssertionError")
    return Builtin(lambda inner: inner.get(0))


def unknown_options(s: Session, callee: Symbol, arguments: Arguments) -> Value | None:
    """`.options(...)` on something unknown is Ray's when `.remote(` follows."""
    text = s.text(arguments.place.file)
    follows = re.match(r"\s*\.remote\(", text[arguments.place.end : arguments.place.end + 80])
    states = any(
        name in arguments.named for name in ("num_gpus", "num_cpus", "scheduling_strategy")
    )
    if callee.owner is None or not (follows or (states and "ray" in text)):
        return None
    s.stuck(callee.owner)
    hidden = s.m.new(Mapping(callee.owner.place or arguments.place))
    hidden.gap = Symbol(callee.owner.place or arguments.place, callee.sources)
    definition = Definition(s, callee.owner, hidden, None)
    if follows and not states and not any(map(resource_meant, arguments.named)):
        if not arguments.gap and not any(
            name in arguments.named for name in requests.REQUEST_OPTIONS
        ):
            return None  # As likely an actor's method or a Serve handle.
    return definition.do_options(arguments)


def unknown_remote(s: Session, callee: Symbol, arguments: Arguments) -> None:
    if isinstance(callee.owner, Symbol) and callee.owner.owner is None:
        s.stuck(callee.owner)


def _strategy(s: Session, arguments: Arguments) -> Value:
    return Record(s.m, _STRATEGY, arguments, ["placement_group", "placement_group_bundle_index"])


CALLS: dict[str, Handler] = {
    "ray.remote": remote,
    "ray.method": method,
    "ray.get": get,
    "ray.wait": wait,
    "ray.put": put,
    "ray.kill": end,
    "ray.get_gpu_ids": devices.gpu_ids,
    "ray.get_runtime_context().get_accelerator_ids": devices.AcceleratorIds,
    "ray.placement_group": placement_group,
    "ray.remove_placement_group": end,
    f"ray.{_STRATEGY}": _strategy,
    "asyncio.gather": gather_all,
}
METHODS: dict[str, MethodHandler] = {".options": unknown_options, ".remote": unknown_remote}
