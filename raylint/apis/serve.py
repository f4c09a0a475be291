"""Ray Serve: deployments in code, and what a Serve config makes of them."""

import re
from collections.abc import Iterator
from dataclasses import replace

from raylint.apis import core, launching, lifetimes, records, requests
from raylint.apis.launching import Worker
from raylint.apis.process import Draft
from raylint.apis.records import Record
from raylint.apis.session import Handler, Session, cell_values
from raylint.evaluation import containers
from raylint.evaluation.machine import Machine
from raylint.evaluation.values import (
    MISSING,
    NONE,
    Arguments,
    Builtin,
    Class,
    Function,
    Mapping,
    Native,
    Symbol,
    Value,
    text_of,
)
from raylint.fixing import rewrite
from raylint.knowledge import defaults
from raylint.knowledge.options import resource_meant
from raylint.model.data import Field, Items, Site, Table, Unknown, number, string
from raylint.model.facts import ApiCall, Discard, UnknownDeployment
from raylint.model.findings import Label
from raylint.model.launches import Kind, Launch, Placement
from raylint.model.places import Place
from raylint.model.requests import Bundle, Slot
from raylint.model.workloads import Workload

ACTOR_OPTIONS = "ray_actor_options"
_REQUEST = (ACTOR_OPTIONS, "num_replicas", "placement_group_bundles", "autoscaling_config")


def _slots(options: Table, fallback: Site | None) -> dict[str, Slot]:
    inner = options.get(ACTOR_OPTIONS)
    if inner is not None:
        return requests.option_slots(inner.site if isinstance(inner, Table) else None)
    return requests.nested_slots(options.site or fallback, ACTOR_OPTIONS)


def state(s: Session, options: Table, title: str, in_config: bool = False) -> None:
    slots = _slots(options, None)
    s.record(
        ApiCall(
            "serve.deployment",
            title,
            options,
            None if in_config else "TypeError",
            not in_config,
            slots,
        )
    )
    inner = options.get(ACTOR_OPTIONS)
    if isinstance(inner, Table):
        raises = None if in_config else "ValueError"
        s.record(ApiCall(ACTOR_OPTIONS, f"`{ACTOR_OPTIONS}`", inner, raises, slots=slots))
        requests.state_options(s, inner)
    if bundles := options.stated("placement_group_bundles"):
        requests.state_group(s, requests.group_of(bundles.value, None, bundles.place))


def replicas_of(options: Table) -> int | None:
    """How many replicas must run: with autoscaling, the least."""
    scaling = options.stated("autoscaling_config")
    if scaling or string(options.get("num_replicas")) == "auto":
        limits = scaling.value if scaling else Table()
        if not isinstance(limits, Table) or not limits.complete:
            return None
        return requests.count_of(limits.get("min_replicas"), 1) or None
    return requests.count_of(options.get("num_replicas"), 1 if options.complete else None)


def request_of(options: Table, site: Site | None = None) -> Bundle:
    inner = options.stated(ACTOR_OPTIONS)
    strays = [
        f for f in options.fields if f.name in requests.REQUEST_OPTIONS or resource_meant(f.name)
    ]
    actor = (
        inner.value
        if inner
        else Table(place=options.place, complete=options.complete, gap=options.gap)
    )
    if not isinstance(actor, Table):
        actor = Table(place=actor.place, complete=False, gap=requests.gap_of(actor))
    if strays:
        actor = replace(actor, complete=False, gap=Unknown(strays[0].name, strays[0].key))
    return requests.from_options(actor, defaults.REPLICA_CPUS, _slots(options, site))


def draft_replicas(
    s: Session,
    options: Table,
    workload: Workload,
    place: Place,
    site: Site | None,
    launched: bool = True,
) -> Draft:
    count = replicas_of(options)
    launch = Launch(
        Kind.REPLICA, place, workload, request_of(options, site), count, True, launched=launched
    )
    if stated := options.stated("num_replicas") or options.stated("autoscaling_config"):
        launch = replace(launch, count_place=stated.place)
    if bundles := options.stated("placement_group_bundles"):
        group = requests.group_of(
            bundles.value, options.get("placement_group_strategy"), bundles.place
        )
        launch = replace(launch, placement=Placement.GROUP_EACH, group=group, bundle_index=0)
    elif not options.complete:
        launch = replace(launch, placement=Placement.UNKNOWN)
    made = launching.draft(s, launch, options.get(ACTOR_OPTIONS, "runtime_env"))
    if launched and count:
        lifetimes.hold(s, made, count)
    return made


def note_replacement(s: Session, before: Table, after: Table) -> None:
    """`ray_actor_options` is replaced as a whole, so a GPU that is not repeated is lost."""
    old, new = before.get(ACTOR_OPTIONS), after.field(ACTOR_OPTIONS)
    gpus = old.stated("num_gpus") if isinstance(old, Table) else None
    if not gpus or not gpus.place or not new or not isinstance(new.value, Table) or not new.place:
        return None
    amount = number(gpus.value)
    if not amount or not new.value.complete or any(map(resource_meant, _gpu_keys(new.value))):
        return None
    slot = requests.slot(new.value.site, "num_gpus")
    s.record(
        Discard(
            Label(new.key or new.place, "replaces all of the earlier options"),
            "the replicas lose their GPU: `ray_actor_options` is replaced, not merged",
            f"repeat `{slot.spelling.replace('{}', f'{amount:g}')}` here, or write 0 if no GPU is meant",
            rewrite.fix_of("Repeat `num_gpus`", rewrite.fill_slot(s.text, slot, f"{amount:g}")),
            (Label(gpus.place, "this is lost"),),
            (new.value.place or new.place,),
            replaced_by=new.value.place,
        )
    )


def _gpu_keys(options: Table) -> list[str]:
    return [field.name for field in options.fields if "gpu" in field.name.lower()]


class Deployment(Native):
    def __init__(
        self, s: Session, target: Value, options: Mapping, base: "Deployment | None"
    ) -> None:
        super().__init__(options.place)
        self.s = s
        self.target = target
        self.options = options
        self.root: Deployment = base.root if base else self
        self.used = False

    @property
    def name(self) -> str | None:
        stated = self.s.m.narrow(records.setting(self.s.m, self.options, "name"))
        code = launching.code_of(self.s, self.target)
        if stated is MISSING and isinstance(code, Class | Function):
            return code.name
        return text_of(stated)

    def escape(self, machine: Machine) -> None:
        self.root.used = True

    def do_options(self, arguments: Arguments) -> Value:
        s = self.s
        s.note_call(arguments.place)
        given = records.named(s.m, arguments)
        _state(s, given, "a deployment's `.options`")
        if arguments.discarded:
            core.discarded_options(s, arguments, "bind", _REQUEST)
        else:
            note_replacement(s, s.table(self.options), s.table(given))
        merged = containers.joined(s.m, arguments.place, self.options, given)
        merged.site = self.options.site or arguments.site
        return Deployment(s, self.target, merged, self)

    def do_bind(self, arguments: Arguments) -> Value:
        self.root.used = True
        return Application(self, arguments)

    def judge_unbound(self) -> None:
        s, code = self.s, launching.code_of(self.s, self.target)
        if not self.used and self.place and isinstance(code, Class | Function):
            if not s.project.is_mentioned(code.name, self.place):
                self.deploy(core.unknown_arguments(s, code), None, launched=False)

    def deploy(self, arguments: Arguments, override: Table | None, launched: bool = True) -> None:
        s = self.s

        def launch() -> None:
            options = s.table(self.options)
            if override:
                note_replacement(s, options, override)
                stated = {field.name for field in override.fields}
                stated |= {"autoscaling_config"} if "num_replicas" in stated else set()
                kept = tuple(field for field in options.fields if field.name not in stated)
                options = replace(options, fields=kept + override.fields)
            workload = launching.workload_of(s, self.target, self.place)
            workload = replace(workload, name=self.name or workload.name)
            made = draft_replicas(
                s, options, workload, arguments.place, self.options.site, launched
            )
            code = launching.code_of(s, self.target)
            if isinstance(code, Function):
                launching.run_function(s, made, code, core.unknown_arguments(s, code))
            else:
                worker = Worker(s, made, self.target, arguments)
                methods = worker.methods()
                routes = [name for name, method in methods.items() if _is_route(s, method)]
                if "reconfigure" in methods:
                    given = records.setting(s.m, self.options, "user_config")
                    if given is not MISSING or override:
                        config = Symbol(arguments.place) if override else given
                        worker.call("reconfigure", Arguments.of(arguments.place, config))
                worker.call_the_rest(methods if len(methods) == 1 else ["__call__", *routes])

        s.each_world(cell_values(self.options, _REQUEST), launch)


def _is_route(s: Session, method: Function) -> bool:
    decorators = s.m.source(Place(method.scope.module.path, method.node.start, method.node.name_at))
    return bool(re.search(r"@\w+\.(get|post|put|delete|patch|websocket|api_route)\(", decorators))


class Application(Native):
    def __init__(self, deployment: Deployment, arguments: Arguments) -> None:
        super().__init__(arguments.place)
        self.deployment = deployment
        self.arguments = arguments
        self.deployed = False
        s = deployment.s
        if arguments.place.file == s.path and not (s.invocation and s.invocation.application):
            s.later(lambda: deploy(s, self), unless=lambda: self.deployed)

    def contents(self) -> Iterator[Value]:
        return iter(self.arguments.values())

    def escape(self, machine: Machine) -> None:
        self.deployed = True


def deploy(s: Session, root: Value, config: Table | None = None, app: str | None = None) -> None:
    """Deploys an application and everything that is bound into it."""
    conditions = {id(item.value): item for item in containers.reach(s.m, root)}
    reached = [item.value for item in conditions.values()]
    parts = [value for value in reached if isinstance(value, Application)]
    listed = config.get("deployments") if config else None
    overrides = (
        [data for data, _ in listed.runs if isinstance(data, Table)]
        if isinstance(listed, Items)
        else []
    )
    names: list[str | None] = []
    # Deploying replaces the application of the same name; one with no known name may be any.
    for holder in s.process.holders:
        if holder.draft.launch.kind is Kind.REPLICA and (app is None or holder.name in (None, app)):
            holder.ended = True
    first = len(s.process.holders)
    for part in reversed(parts):
        part.deployed = True
        name = part.deployment.name
        twins = sum(
            earlier == name or (earlier or "").rpartition("_")[0] == name for earlier in names
        )
        names.append(f"{name}_{twins}" if name and twins else name)
        override = next((o for o in overrides if string(o.get("name")) == names[-1]), None)
        with s.m.aside(s.m.logic.both(s.m.guard, conditions[id(part)].when)):
            part.deployment.deploy(part.arguments, override)
    for holder in s.process.holders[first:]:
        holder.name = app
    lifetimes.gather(s, None, [], waiting=True)
    is_whole = (
        bool(parts)
        and None not in names
        and not any(
            isinstance(value, Symbol) and value.made_by and not value.name for value in reached
        )
        and not any(
            isinstance(value, Symbol)
            and value.step == "()"
            and getattr(value.owner, "step", "") == ".bind"
            for value in reached
        )
    )
    for override in overrides:
        field = override.field("name")
        if field and string(field.value) not in names:
            if is_whole and string(field.value) and root.place:
                s.record(UnknownDeployment(field, tuple(filter(None, names)), root.place))
            elif override.place:
                _deploy_unseen(s, override, field)


def _deploy_unseen(s: Session, override: Table, name: Field) -> None:
    """A config's amounts hold whatever the code says; what it leaves out is unknown."""
    reason = Unknown(string(name.value) or "?", name.place)
    workload = Workload(reason.text, opaque=reason, found=False)
    options = override
    if not override.stated(ACTOR_OPTIONS):
        options = replace(override, complete=False, gap=reason)
    if name.place:
        made = draft_replicas(s, options, workload, name.place, None)
        if override.get("num_replicas") is None and not override.stated("autoscaling_config"):
            made.change(count=None)


def deploy_config(s: Session, application: Value, config: Table) -> None:
    listed = config.get("deployments")
    for override, _ in listed.runs if isinstance(listed, Items) else ():
        if isinstance(override, Table):
            state(s, override, "a Serve config's deployment", in_config=True)
    if isinstance(application, Function) and application.place:
        application = s.m.call(
            application, Arguments.of(application.place, Symbol(application.place))
        )
    s.m.each(application, lambda option: deploy(s, option, config))
    lifetimes.gather(s, None, [], waiting=True)


def _state(s: Session, given: Mapping, title: str) -> None:
    if not s.muted:
        s.each_world(cell_values(given, _REQUEST), lambda: state(s, s.table(given), title))


def deployment(s: Session, arguments: Arguments) -> Value:
    options = records.named(s.m, arguments)
    s.note_call(arguments.place)
    _state(s, options, "`serve.deployment`")

    def define(target: Value) -> Value:
        made = s.m.new(Deployment(s, target, options, None))
        if arguments.place.file == s.path:
            s.later(made.judge_unbound)
        return made

    if arguments.positional:
        options.site = options.site if arguments.decorating or arguments.named else None
        return s.m.each(arguments.get(0), define)
    return Builtin(lambda inner: s.m.each(inner.get(0), define))


def run(s: Session, arguments: Arguments) -> Value:
    name = text_of(s.m.narrow(arguments.get(None, "name")))
    s.m.each(arguments.get(0, "target"), lambda target: deploy(s, target, app=name))
    return Symbol(arguments.place, name="ray.serve.handle()")


def _stop(s: Session, arguments: Arguments) -> Value:
    lifetimes.end_all(s, Kind.REPLICA)
    return NONE


def _keeps(s: Session, arguments: Arguments) -> Value:
    return arguments.get(0) if arguments.decorating else Builtin(lambda inner: inner.get(0))


CALLS: dict[str, Handler] = {
    "serve.deployment": deployment,
    "serve.run": run,
    "serve.shutdown": _stop,
    "serve.delete": _stop,
    "serve.AutoscalingConfig": lambda s, arguments: Record(s.m, "AutoscalingConfig", arguments),
    **dict.fromkeys(("serve.ingress", "serve.batch", "serve.multiplexed"), _keeps),
}
