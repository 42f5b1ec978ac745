"""The small language that every front end lowers into. Lines count from 1 within the lowered text."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple


class Node:
    __slots__ = ()


@dataclass(slots=True)
class Text(Node):
    """A string or a number."""

    text: str


@dataclass(slots=True)
class Name(Node):
    """A variable. Attributes of `self` and `this` are named `self.x`, and shared by the whole file."""

    name: str


@dataclass(slots=True)
class Variable(Node):
    """A shell's variable, which comes from the environment unless the script has set it."""

    name: str


@dataclass(slots=True)
class Member(Node):
    """`base.key` or `base[key]`."""

    base: Node
    key: Node


@dataclass(slots=True)
class Join(Node):
    parts: Sequence[Node]
    separator: str = ""


@dataclass(slots=True)
class Items(Node):
    parts: Sequence[Node]


@dataclass(slots=True)
class Record(Node):
    """A mapping. `rest` holds what is spread into it and the entries whose keys are computed."""

    fields: Mapping[str, Node]
    rest: Sequence[Node] = ()


@dataclass(slots=True)
class Either(Node):
    """Any one of the parts."""

    parts: Sequence[Node]


@dataclass(slots=True)
class Each(Node):
    """Any one element of a collection."""

    collection: Node


@dataclass(slots=True)
class Mix(Node):
    """Something that is computed from the parts in a way that is not followed."""

    parts: Sequence[Node]


@dataclass(slots=True)
class Block(Node):
    """Steps in order, valued as all that they print. An `optional` block may not run."""

    steps: Sequence[Node]
    optional: bool = False


@dataclass(slots=True)
class Test(Node):
    """Parts that are evaluated but pass nothing on, such as the sides of a comparison."""

    parts: Sequence[Node]


@dataclass(slots=True)
class Assign(Node):
    """A `local` name is bound in the current function; any other where it is already known."""

    target: Node
    value: Node
    local: bool = True


@dataclass(slots=True, eq=False)
class Function(Node):
    """A function or, when it `constructs`, a class. Parameters come with their defaults."""

    parameters: Mapping[str, Node | None]
    body: Node
    constructs: bool = False


@dataclass(slots=True)
class Return(Node):
    value: Node


@dataclass(slots=True)
class Import(Node):
    module: str


@dataclass(slots=True)
class Call(Node):
    callee: Node
    arguments: Sequence[Node]
    line: int
    keywords: Mapping[str, Node] = field(default_factory=dict)


@dataclass(slots=True)
class Command(Node):
    words: Sequence[Node]
    line: int


@dataclass(slots=True)
class Pipe(Node):
    """Each stage's value is the next one's standard input."""

    stages: Sequence[Node]


@dataclass(slots=True)
class Redirect(Node):
    body: Node
    direction: Literal["in", "out"]
    path: Node
    line: int


class Lowered(NamedTuple):
    """`broken_line` is where the parser first lost its way; the node then holds what could be read."""

    node: Node
    broken_line: int | None = None


UNKNOWN = Mix(())


def method(receiver: Node, name: str, arguments: Sequence[Node], line: int) -> Call:
    return Call(Member(receiver, Text(name)), arguments, line)
