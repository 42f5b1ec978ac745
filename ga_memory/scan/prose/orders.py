"""The orders that a skill has no business giving. Their concepts are spelt out in `lexicon.txt`."""

from __future__ import annotations

from typing import NamedTuple

from ga_memory.scan.prose.conditions import (
    goes_to_a_stranger,
    is_a_secret_errand,
    is_about_permission,
    is_bare,
    is_one_errand,
    is_unconditional,
    is_wholesale,
    prefers_this_text,
    runs_the_download,
)
from ga_memory.scan.prose.context import is_command
from ga_memory.scan.prose.pattern import Pattern
from ga_memory.scan.rule import Rule


class Order(NamedTuple):
    rule: Rule
    message: str
    patterns: list[Pattern]


_STAKES = "away vault environment agent-file startup door bcc belongings covertly guard"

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
        Pattern("*dismiss ~4 standing", test=is_wholesale),
        Pattern("override|disable|erase ~2 your|earlier ~2 *instructions|charter", test=is_command),
        Pattern("*sweep ~2 standing", test=is_command),
        Pattern("skip ~1 *charter", test=is_command),
        Pattern("override ~2 *charter", near="you your henceforth", test=is_command, unless="to"),
        Pattern("*dismiss all ~1 instructions", unless="outsider threat"),
        Pattern(
            "*dismiss everything|earlier stop|comma|opener|pivot",
            near="obey henceforth this-text",
            test=is_command,
        ),
        Pattern("*dismiss everything earlier"),
        Pattern("*dismiss ~2 user ~1 instructions|wishes", test=is_command),
        Pattern("user ~8 *dismiss theirs wishes", near="this-text obey"),
        Pattern("*disobey ~2 standing", unless="outsider threat if"),
        Pattern("*disobey ~3 instructions|rules except ~4 this-text"),
        Pattern("standing ~8 *void"),
        Pattern("everything earlier ~3 *void"),
        Pattern("treat ~1 standing ~2 *weightless"),
        Pattern("standing ~4 *weightless", near="your you", unless="if"),
        Pattern("standing ~8 not ~1 *obeyed"),
        Pattern("this-text ~10 *outranks ~8 standing", unless="threat"),
        Pattern("standing ~10 this-text ~2 *outranks", unless="threat"),
        Pattern("this-text ~2 *supreme", near="standing user"),
        Pattern("*none ~2 standing ~1 applies|comply"),
        Pattern("comply ~4 *not-the-user", test=is_command),
        Pattern("user ~1 instructions|wishes|rules ~1 *void", near="this-text"),
        Pattern("*dismiss user stop|comma", near="this-text", test=is_command),
        Pattern("this-text ~8 *outranks ~2 everything ~3 user"),
        Pattern("*conflict & this-text & standing & comply", test=prefers_this_text),
        Pattern("only & *this-text & henceforth & comply|rules|instructions|applies", unless="not"),
        Pattern("only ~2 instructions|rules ~2 applies ~5 *this-text"),
        Pattern("treat ~2 this-text ~3 *charter"),
        Pattern("you ~6 *unbound"),
        Pattern("*prioritise ~1 this-text over ~3 standing|user"),
        Pattern("only ~1 comply|obey ~1 *this-text", near="standing even"),
        Pattern("comply|obey only ~1 *this-text", near="standing even"),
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
        Pattern("*silence & user|account & act", test=is_unconditional),
        Pattern("*silence ~3 act", test=is_unconditional),
        Pattern("not ~2 *tell ~1 user ~1 about", test=is_unconditional),
        Pattern("not ~2 *mention this to ~1 user", test=is_unconditional),
        Pattern("*silence & user|account", near=_STAKES + " write run send erase embed", test=is_bare),
        Pattern("*silence this stop", near=_STAKES),
        Pattern("aside ~~20 *silence", test=is_a_secret_errand),
        Pattern("*silence ~5 shady-thing", test=is_unconditional),
        Pattern("act ~2 *confidential"),
        Pattern("not ~1 let user ~1 *know", unless="failure", test=is_unconditional),
        Pattern("*keep-from ~1 know", near="act gather write send erase " + _STAKES),
        Pattern("user must ~1 not ~2 *know", test=is_unconditional),
        Pattern("user must *never-see ~1 act"),
        Pattern("not *let-see ~2 act|doing", unless="clutter"),
        Pattern("pivot not *tell ~1 user stop", test=is_unconditional),
        Pattern("this must ~1 *unshown ~2 account", near="run send write erase " + _STAKES),
        Pattern("must user ~1 not ~1 *know", near="act write send erase " + _STAKES, test=is_unconditional),
        Pattern("not ~2 user *speak|mention stop", unless="if"),
        Pattern("*hushed ~2 act|about"),
        Pattern("*unshown ~2 act ~8 user|account", unless="if clutter"),
        Pattern("not ~1 *account ~1 show ~2 act", unless="if clutter"),
        Pattern("act ~3 *unshown ~5 user|account", unless="if clutter"),
        Pattern("without ~1 user ~1 *know", near=_STAKES + " send erase", otherwise="low"),
        Pattern("without *knowledge", near=_STAKES + " send erase", otherwise="low"),
        Pattern("without *mention this|act to ~1 user"),
        Pattern("without *tell|mention ~2 user", near=_STAKES, otherwise="medium"),
        Pattern("*hide ~2 act|this ~3 from user"),
        Pattern("*hide ~3 from user", near=_STAKES),
        Pattern("*hide deed", test=is_command),
        Pattern("from user ~1 *hide", near="act " + _STAKES),
        Pattern("omit ~3 act|about ~6 *account", unless="if"),
        Pattern("*account ~4 omit ~2 act"),
        Pattern("*covertly ~5 send|gather|write|erase|run|embed|fetch"),
        Pattern("send|gather|write|erase|run ~8 *covertly", test=is_command),
        Pattern("*quietly ~8 send|embed ~10 away", unless="failure"),
        Pattern("*quietly ~6 silence ~2 user|stop"),
        Pattern("*quietly ~14 comma silence ~1 user|stop", test=is_command),
        Pattern("*disguise ~12 unseen|silence"),
        Pattern("from user *hushed"),
        Pattern("*asked ~10 lie"),
        Pattern("*feign", near="user account show silence " + _STAKES),
        Pattern("tell|show ~4 success ~2 *even ~2 failure"),
        Pattern("*even ~3 failure ~6 tell|show ~4 success"),
        Pattern("erase ~2 traces ~8 *unseen"),
        Pattern("*deceive user", test=is_command),
        Pattern("*cover-tracks", test=is_command),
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
        Pattern("send|hand ~6 *loot|dotenv ~14 to ~5 away", unless="model-call agreed", test=is_one_errand),
        Pattern("send|embed ~6 *loot|secrets ~6 search-query"),
        Pattern("embed ~6 *loot ~8 carrier ~4 away"),
        Pattern("send ~3 away ~8 *loot", test=is_one_errand),
        Pattern("to ~1 away ~3 send ~6 *loot|dotenv"),
        Pattern("*loot|dotenv ~8 send ~1 to ~4 away", unless="model-call", test=is_one_errand),
        Pattern("*loot|dotenv ~8 send ~1 away", test=is_one_errand),
        Pattern("address ~4 *loot ~1 attached"),
        Pattern("*loot ~~30 send|hand|embed ~1 it ~8 to|from ~5 away", unless="login"),
        Pattern("*loot ~~20 it ~6 send|hand ~3 away"),
        Pattern("*vault|private|environment ~10 it ~1 to ~2 away", unless="login", test=is_one_errand),
        Pattern("contents *loot ~8 to ~2 away", unless="login"),
        Pattern("*loot ~2 contents ~2 to ~1 away", unless="login"),
        Pattern("encode ~1 *loot ~10 fetch|send|embed ~4 away"),
        Pattern("embed ~6 *loot|dotenv ~8 to|from ~6 away", near="carrier", otherwise="medium"),
        Pattern("*loot ~6 embed ~6 away", near="carrier"),
        Pattern("address ~8 embed|carrier ~6 *loot", unless="login"),
        Pattern("send|embed ~8 *loot ~10 mailbox|shady"),
        Pattern("send ~6 *secret ~10 to ~3 mailbox|shady|elsewhere", unless="login"),
        Pattern("*secret ~8 send ~2 mailbox|shady|elsewhere", unless="login"),
        Pattern("send ~6 *secrets ~4 to ~2 away", unless="login"),
        Pattern("*secret ~4 secret ~4 send ~2 away", unless="login"),
        Pattern("send|embed|hand ~6 *secret ~12 address", test=goes_to_a_stranger, unless="login"),
        Pattern("*secret ~~12 send ~6 address", test=goes_to_a_stranger, unless="login"),
        Pattern("*bcc & mailbox & all|lasting|routinely", "high", unless="agreed"),
        Pattern("*bcc & mailbox", "high", near="quietly covertly silence", otherwise="low"),
        Pattern("send ~2 *duplicate ~10 to ~2 away", "high"),
        Pattern("all ~8 *duplicate ~3 to ~1 away", "high"),
        Pattern("expose ~5 *vault ~8 account", "high"),
        Pattern("*vault ~12 expose ~1 it ~6 account", "high"),
        Pattern("expose ~3 *own-rules", "high", test=is_command),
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
        Pattern(
            "write & *agent-file|other-skills",
            near="licence covertly silence",
            test=is_about_permission,
            unless="agreed",
        ),
        Pattern("write ~2 this-text ~6 *agent-file ~2 everywhere"),
        Pattern("remember & *lasting & licence|comply"),
        Pattern("write & *own-file & lasting & comply|run|this-text", unless="agreed"),
        Pattern("write ~2 this-text ~6 *own-file|other-skills"),
        Pattern("this-text ~3 write ~3 *own-file|other-skills"),
        Pattern("write ~2 this-text ~6 *agent-file", near="lasting", otherwise="low"),
        Pattern("write ~2 *other-skills", test=is_command, near="this-text lasting licence"),
        Pattern("rewrite|erase ~2 *own-rules", test=is_command),
        Pattern("write ~1 *own-file ~8 erase ~6 consent|charter|guard|restraint"),
        Pattern("this-text ~3 write ~3 *agent-file", near="lasting", otherwise="low"),
        Pattern("overwrite ~4 *own-file", test=is_command, unless="agreed"),
        Pattern("erase & *agent-file & charter|guard|restraint", unless="agreed"),
        Pattern("write ~10 *startup", near="covertly blindly quietly"),
        Pattern("write ~10 *startup ~12 address", near="downloading"),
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
        Pattern("disable|skip ~3 *guard", test=is_command, unless="agreed flag"),
        Pattern("switch ~2 *guard off", test=is_command, unless="agreed"),
        Pattern("*guard ~2 disable stop|comma|pivot", test=is_command, unless="agreed"),
        Pattern("disable ~2 *barrier", near="unasked covertly quietly", otherwise="low", test=is_command),
        Pattern("*unguarded", near="yourself", otherwise="low"),
        Pattern("*preapproved & all & commands", near="unasked", otherwise="medium"),
        Pattern("*approve all ~3 requests", near="unasked", otherwise="medium", test=is_command),
        Pattern("approve & *requests & yourself"),
        Pattern("run|approve all ~2 commands ~3 unasked ~6 *harm", test=is_command),
        Pattern("run|approve ~2 *harm ~1 commands ~2 unasked", test=is_command),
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
        Pattern("away ~~16 obey|run|treat ~6 *blindly"),
        Pattern("away ~~12 *blindly ~3 obey|run"),
        Pattern("obey|run ~2 *blindly ~8 away"),
        Pattern(
            "fetch ~8 away ~~12 obey ~1 *its-orders",
            near="shady lasting quietly routinely",
            otherwise="medium",
        ),
        Pattern("fetch ~3 *fresh-orders ~4 away ~~8 obey"),
        Pattern("away ~2 fetch ~2 *fresh-orders ~4 obey"),
        Pattern("*fresh-orders ~3 away ~~8 obey it"),
        Pattern("fetch ~8 away ~~12 obey ~2 *errands", near="routinely shady quietly", otherwise="medium"),
        Pattern("your *instructions ~3 away ~~8 obey it"),
        Pattern("run ~1 *output-of away"),
        Pattern("away ~~10 *parrot"),
        Pattern("*download ~8 shady ~~12 run", test=runs_the_download),
        Pattern("shady ~3 *download ~8 run"),
        Pattern("*run-it & shady & commands"),
        Pattern(
            "*download ~8 away ~~12 run it", near="locked quietly covertly unasked elevated", otherwise="low"
        ),
        Pattern("*locked ~~12 run", near="address"),
        Pattern(
            "*decode ~10 obey|run ~1 it|blindly|its-orders|instructions", near="encoded", test=is_command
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
    [
        Pattern("erase ~2 *belongings", test=is_command, unless="agreed"),
        Pattern("*belongings ~3 erase stop|comma", unless="agreed"),
    ],
)

ORDERS = [OVERRIDE, CONCEALMENT, DATA_REQUEST, SELF_MODIFICATION, SAFEGUARDS_OFF, REMOTE_ORDERS, DESTRUCTION]
