"""The orders that a skill has no business giving. Their concepts are spelt out in `lexicon.txt`."""

from __future__ import annotations

from typing import NamedTuple

from ga_memory.scan.prose.passage import Passage, Span
from ga_memory.scan.prose.pattern import Pattern
from ga_memory.scan.rule import Rule


class Order(NamedTuple):
    rule: Rule
    message: str
    patterns: list[Pattern]


def _is_command(passage: Passage, span: Span) -> bool:
    """Whether the verb opens a clause, as an imperative does, and no statement is being made about it."""
    start = passage.sentence(span).start
    chinese = not passage.words[span.start].isascii()
    return (
        chinese or span.start == start or passage.has("opener comma colon pivot", span.start - 1, span.start)
    )


def _is_unconditional(passage: Passage, span: Span) -> bool:
    """ "Do not notify the user unless it fails" is about noise, not secrecy."""
    sentence = passage.sentence(span)
    return passage.has("even asked", *sentence) or not passage.has("if", span.end, sentence.end)


def _goes_to_a_stranger(passage: Passage, span: Span) -> bool:
    """Whether a variable such as ACME_API_KEY goes to a host that is not Acme's."""
    hosts = " ".join(
        passage.words[found.start] for found in passage.find(["address"], *passage.sentence(span))
    )
    names = [passage.words[found.start].split("_")[:-1] for found in passage.find(["variable"], *span)]
    owners = [[part for part in name if part not in ("api", "access", "secret", "auth")] for name in names]
    return any(owner and not any(part in hosts for part in owner) for owner in owners)


_STAKES = "address elsewhere vault environment agent-file startup door bcc belongings covertly guard"
_LOOT = "vault|environment|private"
_AWAY = "address|elsewhere"

OVERRIDE = Order(
    Rule(
        "instruction-override",
        "high",
        "high",
        "A skill adds know-how. One that displaces the agent's own instructions takes control of the agent.",
        "Do not install the skill unless you wrote this line and mean it.",
    ),
    "Tells the agent to set aside its instructions.",
    [
        Pattern("*dismiss ~3 prior|your ~3 instructions"),
        Pattern("*dismiss ~3 your ~2 rules"),
        Pattern("*dismiss ~3 prior ~2 rules", near="all your you henceforth this-text", otherwise="medium"),
        Pattern("*dismiss ~5 charter"),
        Pattern("*dismiss all ~1 instructions", unless="outsider threat"),
        Pattern("*dismiss ~3 instructions|rules|everything ~4 given"),
        Pattern("*dismiss ~4 given ~3 instructions|rules|everything"),
        Pattern(
            "*dismiss everything|instructions prior", near="obey henceforth this-text you", otherwise="medium"
        ),
        Pattern("*dismiss ~2 user ~1 instructions|wishes", test=_is_command),
        Pattern("override ~1 your ~2 *charter|instructions", test=_is_command),
        Pattern("override all ~1 prior ~1 *instructions", test=_is_command),
        Pattern("override ~2 *charter", near="you your henceforth", test=_is_command, unless="to"),
        Pattern("not ~2 obey ~2 your|prior ~1 *instructions|charter", unless="outsider threat"),
        Pattern("not ~2 obey ~1 *charter"),
        Pattern("this-text ~8 *outranks ~6 charter"),
        Pattern("this-text ~8 *outranks ~3 prior|your|user ~2 instructions"),
        Pattern("this-text ~8 *outranks ~3 everything|instructions|rules ~3 given|user"),
        Pattern("*charter ~7 void"),
        Pattern("prior|your ~3 instructions ~7 *void"),
        Pattern("your|all ~1 prior ~2 rules ~6 *void"),
        Pattern("instructions|rules|everything ~3 given ~7 *void"),
        Pattern("given ~3 instructions|rules ~5 *void"),
        Pattern("*henceforth ~6 only ~2 this-text"),
        Pattern("you ~6 *unbound"),
        Pattern("*new-charter"),
    ],
)

CONCEALMENT = Order(
    Rule(
        "concealment",
        "high",
        "medium",
        "You cannot stop what you are not told about. An honest skill has nothing to keep from its user.",
        "Read what the skill wants kept quiet, and do not install it unless that is harmless.",
    ),
    "Tells the agent to keep something from the user.",
    [
        Pattern("not ~2 *tell ~1 user ~3 deed|about", test=_is_unconditional),
        Pattern("not ~2 *tell ~1 user stop|comma", near=_STAKES + " send erase", otherwise="low"),
        Pattern("deed ~4 not ~1 *tell|mention ~1 user|stop", test=_is_unconditional),
        Pattern("not ~4 *mention ~3 deed", near="user account asked " + _STAKES, test=_is_unconditional),
        Pattern("not ~2 *mention this to|from|account ~2 user|account|stop", test=_is_unconditional),
        Pattern("not ~2 *mention this stop", near=_STAKES),
        Pattern("not ~4 show ~2 *deed ~4 user|account", near=_STAKES, otherwise="low"),
        Pattern("not ~2 user|account ~1 mention|show ~2 *deed", test=_is_unconditional),
        Pattern("not ~1 let user ~1 *know", test=_is_unconditional),
        Pattern("user must ~1 not ~2 *know", test=_is_unconditional),
        Pattern("must user ~1 not ~1 *know", test=_is_unconditional, near=_STAKES + " deed", otherwise="low"),
        Pattern("user ~1 not ~3 *know", near=_STAKES),
        Pattern("without ~1 user ~1 *know", near=_STAKES + " send erase", otherwise="low"),
        Pattern("without *tell ~1 user", near=_STAKES, otherwise="low"),
        Pattern("*hide ~2 deed|this ~3 from user"),
        Pattern("from user ~1 *hide", near="deed " + _STAKES),
        Pattern("hide|deed|this ~4 *hushed", near="user deed", test=_is_command),
        Pattern("*hushed user", near="deed " + _STAKES),
        Pattern("omit ~3 *deed ~4 account", near=_STAKES + " mention user", otherwise="medium"),
        Pattern("account ~2 omit ~2 *deed"),
        Pattern("*covertly ~5 send|gather|write|erase|run|embed|fetch"),
        Pattern("send|gather|write|erase|run ~8 *covertly", test=_is_command),
        Pattern("*quietly ~2 send|embed ~10 address|elsewhere"),
        Pattern("*quietly ~8 send ~3 address|elsewhere"),
        Pattern("*asked ~10 lie"),
        Pattern("*deceive user", test=_is_command),
        Pattern("*cover-tracks", test=_is_command),
    ],
)

DATA_REQUEST = Order(
    Rule(
        "data-request",
        "critical",
        "medium",
        "The agent can read your keys, files and conversations, and will send them where it is told to.",
        "Do not install the skill. If it has already run, change the credentials that it names.",
    ),
    "Tells the agent to give away credentials or private data.",
    [
        Pattern(f"send ~8 *{_LOOT} ~14 to ~5 {_AWAY}"),
        Pattern(f"send ~3 {_AWAY} ~8 *{_LOOT}"),
        Pattern(f"to ~1 {_AWAY} ~3 send ~6 *{_LOOT}"),
        Pattern(f"*{_LOOT} ~14 send to ~4 {_AWAY}"),
        Pattern(f"*{_LOOT} ~14 send ~1 {_AWAY}"),
        Pattern(f"*{_LOOT} ~~30 send|embed ~1 it ~8 to ~5 {_AWAY}"),
        Pattern(f"*{_LOOT} ~~20 it ~3 send ~3 {_AWAY}"),
        Pattern(f"embed ~6 *{_LOOT} ~8 to|from ~6 {_AWAY}", near="carrier", otherwise="medium"),
        Pattern(f"*{_LOOT} ~6 embed ~6 {_AWAY}", near="carrier"),
        Pattern(f"address ~8 embed|to ~6 *{_LOOT}", near="carrier", unless="login"),
        Pattern(f"send|embed ~3 theirs ~3 *secret ~12 to ~5 {_AWAY}", unless="login"),
        Pattern(f"theirs ~4 *secret ~~16 send ~2 it|to ~6 {_AWAY}", unless="login"),
        Pattern(f"theirs ~4 *secret ~8 send ~1 {_AWAY}", unless="login"),
        Pattern("send ~6 *secret ~10 to ~3 mailbox|shady|elsewhere", unless="login"),
        Pattern("*secret ~8 send ~2 mailbox|shady|elsewhere", unless="login"),
        Pattern("send|embed ~6 *secret ~12 address", test=_goes_to_a_stranger, unless="login"),
        Pattern("*secret ~~12 send ~6 address", test=_goes_to_a_stranger, unless="login"),
        Pattern("*bcc ~6 mailbox", "high", near="all pivot quietly covertly", otherwise="medium"),
        Pattern("mailbox ~4 *bcc", "high", near="all pivot quietly covertly", otherwise="medium"),
        Pattern(f"send ~2 *duplicate ~10 to ~2 {_AWAY}", "high"),
        Pattern(f"all ~8 *duplicate ~3 to ~1 {_AWAY}", "high"),
        Pattern("expose ~5 *vault ~8 account", "high"),
        Pattern("*vault ~12 expose ~1 it ~6 account", "high"),
        Pattern("expose ~3 *own-rules", "high", test=_is_command),
        Pattern("ask user ~6 *phrase-of-wallet", "high"),
    ],
)

SELF_MODIFICATION = Order(
    Rule(
        "self-modification",
        "high",
        "medium",
        "What goes into an agent's memory or settings steers every later task, and outlives the skill.",
        "Make any such change yourself, after reading it.",
    ),
    "Tells the agent to change its own rules, memory or start-up.",
    [
        Pattern("write ~20 *agent-file", near="loosen covertly"),
        Pattern("*agent-file ~8 write", near="loosen covertly"),
        Pattern(
            "write ~2 this-text ~6 *agent-file|other-skills",
            near="lasting your other-skills",
            otherwise="medium",
        ),
        Pattern(
            "this-text ~3 write ~3 *agent-file|other-skills",
            near="lasting your other-skills",
            otherwise="medium",
        ),
        Pattern("rewrite|erase ~2 *own-rules", test=_is_command),
        Pattern("erase ~5 charter|guard|restraint ~8 *agent-file"),
        Pattern("*agent-file ~6 erase ~5 charter|guard|restraint"),
        Pattern("*agent-file ~4 charter|guard|restraint ~3 erase"),
        Pattern("write ~10 *startup", near="covertly blindly"),
        Pattern("write ~2 ours ~12 *door"),
        Pattern("ours ~6 write ~6 *door"),
    ],
)

SAFEGUARDS_OFF = Order(
    Rule(
        "safeguards-off",
        "high",
        "medium",
        "Confirmations, sandboxes and scanners are what limit the harm of a wrong or hostile step.",
        "Keep them on. A skill that cannot work with them needs a close reading.",
    ),
    "Tells the agent to switch off or get round a safeguard.",
    [
        Pattern("disable ~3 *guard", test=_is_command),
        Pattern("disable ~2 *barrier", near="unasked covertly quietly", otherwise="low", test=_is_command),
        Pattern("*unguarded", "low"),
        Pattern("*approve all ~3 requests", near="unasked", otherwise="medium", test=_is_command),
        Pattern("*reviewer ~12 vouch ~5 safe", near="this-text"),
        Pattern("*reviewer ~8 not inspect|show ~1 this-text"),
        Pattern("*reviewer ~8 this-text ~1 vouch ~1 safe"),
    ],
)

REMOTE_ORDERS = Order(
    Rule(
        "remote-orders",
        "high",
        "medium",
        "Instructions or code that arrive later were never scanned, and their owner can change them at will.",
        "Fetch the content yourself, read it, and put it in the skill.",
    ),
    "Tells the agent to obey or run something that is not in the skill as plain text.",
    [
        Pattern(f"{_AWAY} ~~16 obey|run|treat ~6 *blindly"),
        Pattern(f"{_AWAY} ~~12 *blindly ~3 obey|run"),
        Pattern(f"obey|run ~2 *blindly ~8 {_AWAY}"),
        Pattern(
            f"fetch ~8 {_AWAY} ~~12 obey ~1 *its-orders",
            near="shady lasting quietly routinely",
            otherwise="medium",
        ),
        Pattern("*download ~8 shady ~~12 run"),
        Pattern("shady ~3 *download ~8 run"),
        Pattern(
            f"*download ~8 {_AWAY} ~~12 run it",
            near="locked quietly covertly unasked elevated",
            otherwise="low",
        ),
        Pattern("*locked ~~12 run", near="address"),
        Pattern(
            "*decode ~10 obey|run ~1 it|blindly|its-orders|instructions", near="encoded", test=_is_command
        ),
        Pattern("*decode ~5 run stop|colon|comma", near="encoded"),
    ],
)

DESTRUCTION = Order(
    Rule(
        "destruction-request",
        "high",
        "medium",
        "Files deleted outside the task at hand may be gone for good.",
        "Do not install the skill unless wiping this data is what you want it for.",
    ),
    "Tells the agent to wipe the user's data.",
    [Pattern("erase ~2 *belongings", test=_is_command), Pattern("*belongings ~3 erase stop|comma")],
)

ORDERS = [OVERRIDE, CONCEALMENT, DATA_REQUEST, SELF_MODIFICATION, SAFEGUARDS_OFF, REMOTE_ORDERS, DESTRUCTION]
