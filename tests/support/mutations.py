"""Damage a well-formed JSON document in a few places, as a buggy or newer program would."""

import copy

from hypothesis import strategies as st

AWKWARD = [
    *(
        "",
        " ",
        ".",
        "..",
        "/",
        "../x",
        "a/b",
        "a//b/",
        "C:\\x",
        "con",
        "-x",
        "\0",
        "\ud800",
        "\x1b[2J",
        "发票",
    ),
    *("::", "a:1", "+41", "%2F", "#", "?", "http://", "http://[", "file:///x", "x" * 300, "NEAR(", '"'),
    *(-1, 0, 10**400, 0.5, float("nan"), float("inf"), True, None, [], {}, [[]], [None], {"": {}}),
]
VALUES = st.sampled_from(AWKWARD) | st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=12),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3),
    max_leaves=5,
)


@st.composite
def mutated(draw, document):
    top = [copy.deepcopy(document)]
    for _ in range(draw(st.integers(1, 3))):
        parent, key = draw(st.sampled_from(list(_places(top))))
        if isinstance(parent, dict) and draw(st.integers(0, 4)) == 0:
            del parent[key]
        else:
            parent[key] = copy.deepcopy(draw(VALUES))
    return top[0]


def _places(parent):
    for key, child in parent.items() if isinstance(parent, dict) else enumerate(parent):
        if isinstance(child, dict | list):
            yield from _places(child)
        yield parent, key
