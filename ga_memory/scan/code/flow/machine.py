"""Evaluate lowered code on what is known of its values. Every branch is taken, and nothing is run."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from ga_memory.scan.code import models
from ga_memory.scan.code import syntax as s
from ga_memory.scan.code.flow.effects import Effects
from ga_memory.scan.code.flow.events import Gap
from ga_memory.scan.code.flow.members import after_method, member, reference, with_member
from ga_memory.scan.code.flow.reuse import Calls
from ga_memory.scan.code.flow.values import (
    NOTHING,
    Closure,
    Scope,
    Value,
    concat,
    either,
    element,
    flattened,
    listing,
    literal,
    marks_of,
    mix,
)
from ga_memory.scan.code.places import HOLE, MARKED, SKILL
from ga_memory.scan.code.source import Site, Source

if TYPE_CHECKING:
    from ga_memory.scan.code.flow.skill import SkillCode

_MAX_CALL_DEPTH = 24
_FREE_STEPS = 200_000
_STEPS_PER_CHARACTER = 2


@dataclass
class Frame:
    """Where the evaluation stands. `holes` is what the flagged holes in the source's text stand for."""

    source: Source
    scope: Scope
    stdin: Value = NOTHING
    holes: Value = NOTHING
    optional: bool = False
    returned: list[Value] = field(default_factory=list)


class Machine:
    frame: Frame

    def __init__(self, code: SkillCode) -> None:
        self.code = code
        self.effects = Effects()
        self._calls: defaultdict[s.Function, Calls] = defaultdict(Calls)
        self._uncalled: dict[s.Function, Closure] = {}
        self._steps = self._depth = 0
        # Rises when a shared variable gains a mark, since a call may then do something new.
        self._epoch = 0

    def run(self, node: s.Node, frame: Frame) -> Value:
        """Evaluate a source's top level, and then the functions that it never calls."""
        outer, self._uncalled = self._uncalled, {}
        try:
            with self.entered(frame):
                value = self.evaluate(node)
                seen: list[Closure] = []
                epoch = self._epoch
                while self._uncalled:
                    seen.append(self._uncalled.pop(next(iter(self._uncalled))))
                    self.apply(seen[-1], None)
                for closure in seen if epoch != self._epoch else ():
                    self.apply(closure, None)
                return value
        finally:
            self._uncalled = outer

    @contextmanager
    def entered(self, frame: Frame) -> Iterator[None]:
        outer, self.frame = getattr(self, "frame", frame), frame
        site = getattr(self.effects, "site", None) or Site(frame.source, 1)
        self.effects.site = site if site.source is frame.source else Site(frame.source, 1)
        try:
            yield
        finally:
            self.frame, self.effects.site = outer, site

    def evaluate(self, node: s.Node) -> Value:
        self._steps += 1
        return _EVALUATORS[type(node)](self, node)

    def each(self, nodes: Sequence[s.Node]) -> list[Value]:
        return [self.evaluate(node) for node in nodes]

    def lookup(self, name: str) -> Value | None:
        return self.frame.scope.holder(name).names.get(name)

    def bind(self, name: str, value: Value, *, local: bool = False) -> None:
        frame = self.frame
        scope = frame.scope if local and not name.startswith("self.") else frame.scope.holder(name)
        earlier = scope.names.get(name)
        if value.texts == (HOLE,):
            value = Value((self.effects.hole(name.removeprefix("self.")),), *value[1:])
        if earlier and (frame.optional or scope is not frame.scope):
            value = either([earlier, value])
        if value.marks and not scope.parent:
            gained = value.marks - earlier.marks if earlier else value.marks
            self._epoch += any(mark.kind != "file" for mark in gained)
        scope.names[name] = value

    def apply(
        self, closure: Closure, arguments: Sequence[Value] | None, keywords: Mapping[str, Value] | None = None
    ) -> Value:
        """Call one of the skill's own functions. With no `arguments`, nothing is known about the caller."""
        given = [*(arguments or ()), *(keywords or {}).values()]
        self._uncalled.pop(closure.function, None)
        calls = self._calls[closure.function]
        signature = calls.signature([*given, self.frame.stdin]), self._epoch
        if calls.active or (calls.results and not self._may_repeat(closure)):
            return calls.latest.marked(marks_of(given))
        if self._depth > _MAX_CALL_DEPTH:
            self._uncalled.setdefault(closure.function, closure)
            return mix(given)
        if signature not in calls.results:
            started, calls.active = self._steps, True
            self._depth += 1
            try:
                calls.latest = self._enter(closure, arguments, keywords or {})
            finally:
                calls.active = False
                self._depth -= 1
            calls.cost = calls.cost or self._steps - started
            calls.results[signature] = calls.latest
        return calls.results[signature]

    def invoke(self, callee: Value, arguments: Sequence[Value]) -> Value:
        """Call a function that is held in a value."""
        if callee.closure:
            return self.apply(callee.closure, arguments)
        return models.call(self, callee.ref, NOTHING, arguments, {})

    def command(self, words: Sequence[Value], stdin: Value) -> Value:
        words = flattened(words)
        own = self.lookup(words[0].text.lower() + "()") if words else None
        if own and own.closure and not self._calls[own.closure.function].active:
            with self.entered(replace(self.frame, stdin=stdin)):
                return self.apply(own.closure, *_shell_arguments(own.closure, words[1:]))
        return models.launch(self, words, stdin) if words else NOTHING

    def _may_repeat(self, closure: Closure) -> bool:
        if self._steps < _FREE_STEPS + _STEPS_PER_CHARACTER * self.code.size:
            return True
        reason = "Its functions call each other in too many ways to follow them all."
        if not any(gap.reason == reason for gap in self.effects.trace.gaps[-1:]):
            self.effects.trace.gaps.append(Gap(Site(closure.source, 1), reason))
        return False

    def _enter(
        self, closure: Closure, arguments: Sequence[Value] | None, keywords: Mapping[str, Value]
    ) -> Value:
        function = closure.function
        frame = Frame(closure.source, Scope(closure.scope), self.frame.stdin, self.frame.holes)
        with self.entered(frame):
            given = dict(zip(function.parameters, arguments or (), strict=False)) | dict(keywords)
            spare = [*(arguments or ())[len(function.parameters) :]]
            spare += [value for name, value in keywords.items() if name not in function.parameters]
            for position, (name, default) in enumerate(function.parameters.items(), 1):
                value = given.get(name) or (self.evaluate(default) if default else NOTHING)
                if arguments is None and default:
                    value = either([value, NOTHING])
                if spare and position == len(function.parameters):
                    value = listing([value, *spare] if name in given else spare)
                self.bind(name, value, local=True)
            frame.scope.names["@"] = listing(arguments) if arguments else NOTHING
            self.evaluate(function.body)
        if function.constructs:
            return Value(scope=closure.scope.holder(""))
        return either(frame.returned)

    def _at(self, line: int) -> None:
        self.effects.site = Site(self.frame.source, line)

    def _text(self, node: s.Text) -> Value:
        return Value((node.text,), self.frame.holes.marks) if MARKED in node.text else Value((node.text,))

    def _name(self, node: s.Name) -> Value:
        if value := self.lookup(node.name):
            return value
        if node.name in ("__file__", "__filename", "__dirname"):
            path = f"{SKILL}/{self.frame.source.path}"
            return literal(path + "/.." if node.name == "__dirname" else path)
        star = self.lookup("*")
        if star and star.scope:
            return star.scope.names.get(node.name) or reference(self, node.name)
        return self._text(s.Text(node.name)) if MARKED in node.name else reference(self, node.name)

    def _variable(self, node: s.Variable) -> Value:
        if node.name in ("0", "BASH_SOURCE"):
            return literal(f"{SKILL}/{self.frame.source.path}")
        return self.lookup(node.name.replace("*", "@")) or self.effects.variable(node.name)

    def _member(self, node: s.Member) -> Value:
        return member(self, self.evaluate(node.base), self.evaluate(node.key))

    def _join(self, node: s.Join) -> Value:
        parts = self.each(node.parts)
        others = [part for part in parts if part.items is None]
        adds_lists = len(others) < len(parts) > 1 and not any(part.known for part in others)
        if adds_lists and not node.separator:
            return listing(flattened([part for part in parts if part.items != ()]))
        return concat(parts, node.separator)

    def _items(self, node: s.Items) -> Value:
        return listing(self.each(node.parts))

    def _record(self, node: s.Record) -> Value:
        rest = self.each(node.rest)
        fields = {name: value for part in rest for name, value in (part.fields or {}).items()}
        fields |= {name: self.evaluate(part) for name, part in node.fields.items()}
        return Value(marks=marks_of([*rest, *fields.values()]), fields=fields)

    def _either(self, node: s.Either) -> Value:
        values = [(part, self.evaluate(part)) for part in node.parts]
        return either([value for part, value in values if not isinstance(part, s.Test | s.Assign)])

    def _each(self, node: s.Each) -> Value:
        return element(self.evaluate(node.collection))

    def _mix(self, node: s.Mix) -> Value:
        return mix(self.each(node.parts))

    def _block(self, node: s.Block) -> Value:
        frame, outer = self.frame, self.frame.optional
        frame.optional = outer or node.optional
        printed = [value for value in self.each(node.steps) if value is not NOTHING]
        frame.optional = outer
        return either(printed)

    def _test(self, node: s.Test) -> Value:
        for part in node.parts:
            self.evaluate(part)
        return NOTHING

    def _assign(self, node: s.Assign) -> Value:
        self._store(node.target, self.evaluate(node.value), node.local)
        return NOTHING

    def _store(self, target: s.Node, value: Value, local: bool) -> None:
        if isinstance(target, s.Name):
            self.bind(target.name, value, local=local)
        elif isinstance(target, s.Items):
            exact = value.items and len(value.items) == len(target.parts)
            for position, part in enumerate(target.parts):
                self._store(part, value.items[position] if value.items and exact else element(value), local)
        elif isinstance(target, s.Record):
            for name, part in target.fields.items():
                self._store(part, member(self, value, literal(name)), local)
            for part in target.rest:
                self._store(part, mix([value]), local)
        elif isinstance(target, s.Member):
            base = self.evaluate(target.base)
            if (
                not base.scope
                and base.ref != "<environment>"
                and (value.marks or value.known or value.closure)
            ):
                self._store(target.base, with_member(base, self.evaluate(target.key), value), local=False)

    def _function(self, node: s.Function) -> Value:
        closure = Closure(node, self.frame.scope, self.frame.source)
        if self._calls[node].results:
            # It may capture other values than it did the last time.
            self._calls[node].results = {None: NOTHING}
        else:
            self._uncalled[node] = closure
        return Value(closure=closure)

    def _return(self, node: s.Return) -> Value:
        self.frame.returned.append(self.evaluate(node.value))
        return NOTHING

    def _import(self, node: s.Import) -> Value:
        return self.code.module(node.module)

    def _call(self, node: s.Call) -> Value:
        subject = NOTHING
        if isinstance(node.callee, s.Member):
            subject, key = self.evaluate(node.callee.base), self.evaluate(node.callee.key)
            callee = member(self, subject, key, called=True)
        else:
            callee = self.evaluate(node.callee)
        arguments = self.each(node.arguments)
        keywords = {name: self.evaluate(part) for name, part in node.keywords.items()}
        self._at(node.line)
        if callee.closure:
            return self.apply(callee.closure, arguments, keywords)
        result = models.call(self, callee.ref, subject, arguments, keywords)
        if isinstance(node.callee, s.Member) and not subject.scope:
            given = [*arguments, *keywords.values()]
            if changed := after_method(self, subject, callee.ref.rpartition(".")[2], given, result):
                self._store(node.callee.base, changed, local=False)
        return result

    def _command(self, node: s.Command) -> Value:
        self._at(node.line)
        words = self.each(node.words)
        self._at(node.line)
        return self.command(words, self.frame.stdin)

    def _pipe(self, node: s.Pipe) -> Value:
        frame, outer = self.frame, self.frame.stdin
        for stage in node.stages:
            frame.stdin = self.evaluate(stage)
        result, frame.stdin = frame.stdin, outer
        return result

    def _redirect(self, node: s.Redirect) -> Value:
        target = self.evaluate(node.path)
        self._at(node.line)
        peer = models.socket_address(target)
        frame, outer = self.frame, self.frame.stdin
        if peer:
            frame.stdin = self.effects.request(peer, reply="peer")
        elif node.direction == "in":
            frame.stdin = self.effects.read(target)
        output = self.evaluate(node.body)
        frame.stdin = outer
        self._at(node.line)
        if node.direction == "in":
            return output
        if peer:
            self.effects.request(peer, output)
        elif not target.text.startswith(("/dev/null", "/dev/std", "/dev/tty")):
            self.effects.write(target, output)
        return NOTHING


def _shell_arguments(closure: Closure, words: Sequence[Value]) -> tuple[list[Value], dict[str, Value]]:
    """PowerShell's functions take `-Name value` as well as positions."""
    positional, named = [], {}
    remaining = iter(words)
    for word in remaining:
        name = word.text.lower().removeprefix("-")
        if word.text.startswith("-") and name in closure.function.parameters and not name.isdigit():
            named[name] = next(remaining, NOTHING)
        else:
            positional.append(word)
    return positional, named


_EVALUATORS: dict[type[s.Node], Callable[[Machine, Any], Value]] = {
    kind: getattr(Machine, "_" + kind.__name__.lower())
    for kind in (
        *(s.Text, s.Name, s.Variable, s.Member, s.Join, s.Items, s.Record, s.Either, s.Each, s.Mix, s.Block),
        *(s.Test, s.Assign, s.Function, s.Return, s.Import, s.Call, s.Command, s.Pipe, s.Redirect),
    )
}
