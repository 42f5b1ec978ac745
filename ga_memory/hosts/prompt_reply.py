"""What a prompt hook does about the user's words, and the one line that the user and the agent each get."""

from __future__ import annotations

import re
from typing import NamedTuple

from ga_memory.l3_notes.grammar import Act, act_of, is_about_the_person, sentences
from ga_memory.models.cache import load_model
from ga_memory.models.intent import intent_reader
from ga_memory.recall.prompt import Recalled
from ga_memory.recording.requests import explicit_requests
from ga_memory.search.statements import telling_words
from ga_memory.store.home import Home
from ga_memory.store.projects import Checkout
from ga_memory.text.off_record import MARK, OFF_RECORD_BEFORE
from ga_memory.text.plain import shorten
from ga_memory.upkeep.marks import session_mark

_MAX_CHARACTERS = 600
_LASTING = 0.7
_OF_OURS = r"\b(?:we|our|means|stands for|is called|owns)\b|我们|咱们|就是|指的是|负责|叫|每[天周月]"
_GOODBYE = (
    r"(?i)\b(?:bye|that's (?:all|it) for|(?:done|stop|enough) for (?:today|now)|wrap up)\b|收工|先到这|下班"
)
_HANDOVER = (
    "For the next session, a handover can be saved with `ga-memory note add"
    ' "Goal: … Decided: … Open steps: … Files touched: …" --type state --scope {}`.'
)
_NOTHING_WITHDRAWN = (
    "No note was about that. Recorded turns stay searchable: if the user wants them erased,"
    ' `ga-memory forget "WORDS" --delete` lists what would go, and `--yes` erases it.'
)


class PromptReply(NamedTuple):
    """`saved` are the ids of the notes that were taken from the prompt."""

    for_user: str = ""
    for_agent: str = ""
    saved: tuple[str, ...] = ()


def act_on(home: Home, said: str, checkout: Checkout | None, host: str) -> PromptReply:
    """File the inbox at once if the stored prompt asks for a change. Most do not, and take no lock."""
    asks = said and explicit_requests(said, intent_reader(load_model(home)))
    if asks or said == OFF_RECORD_BEFORE or act_of(said) == Act.RETRACTION:
        from ga_memory.recording.record import record_turns

        done = record_turns(home, [], checkout=checkout)
        reach = {"global": "everywhere", "project": "in this project"}
        news = [
            f"remembered {reach[note.scope]} ({note.id}): {shorten(note.text, 80)}" for note in done.wishes
        ]
        news += [f"retired ({note.id}): {shorten(note.text, 60)}" for note in done.retired]
        if news and MARK not in said:
            saved = tuple(note.id for note in done.wishes)
            # GenericAgent has no way to show a message of ours.
            tell = "Tell the user so in one line." if host == "ga" else "The user has been told."
            ids = ", ".join([*saved, *(note.id for note in done.retired)])
            return PromptReply(
                f"ga-memory: {'; '.join(news)}", f"The memory is updated ({ids}). {tell}", saved
            )
    if MARK in said:
        return PromptReply(
            "ga-memory: that is off the record, as are the agent's later replies in this session."
            " Your own next messages are recorded, unless you mark them too.",
            "The user said something off the record here. It belongs in no note, file or handover.",
        )
    if any(one.withdrawn and not one.is_question for one in sentences(said)):
        return PromptReply(for_agent=_NOTHING_WITHDRAWN)
    return PromptReply()


def what_to_ask(home: Home, session: str, said: str, recalled: list[Recalled], *, in_project: bool) -> str:
    """A line that asks the agent for a handover, or to save a statement that looks lasting."""
    stage = session_mark(home, session, "handover") if said else ""
    if stage == "due" or (stage and re.search(_GOODBYE, said[:_MAX_CHARACTERS])):
        return _HANDOVER.format("project" if in_project else "global")
    if len(said) > _MAX_CHARACTERS or not telling_words(said):
        return ""
    stated = [sentence for sentence in sentences(said) if sentence.act >= Act.STATEMENT]
    notes = [item for item in recalled if item.date and item.layer == "L3"]
    if any(note.outdated for note in notes):
        return ""  # The recall has said how to settle it.
    if stated and notes:
        return (
            "If this message replaces all of a note above, `ga-memory remember"
            ' "ITS EXACT WORDS" --replaces ID` saves that.'
        )
    changes = any(item.date for item in recalled) and any(one.act >= Act.CHANGE for one in stated)
    if changes or _looks_lasting(home, said):
        return 'If this will matter in later sessions, `ga-memory remember "ITS EXACT SENTENCE"` saves it.'
    return ""


def _looks_lasting(home: Home, said: str) -> bool:
    """By the model, or else if it tells of the user or their team, or follows a lead-in as "Save this:".

    A statement that ends in an order or a question, as in "Our build is slow, fix it", is part of a task.
    """
    if (read := intent_reader(load_model(home))) and (typed := [one.typed for one in sentences(said)]):
        return max(intent.lasts for intent in read(typed)) >= _LASTING
    rest, has_lead_in = re.subn(r"^[^\n:：]{2,24}(?:: |：)", "", said)
    for one in sentences(rest):
        is_personal = one.has(_OF_OURS) or is_about_the_person(one.typed)
        if one.act >= Act.STATEMENT and (is_personal or has_lead_in):
            _, *clauses = re.split(r", |，", one.typed)
            if not any(last.is_order or last.is_question for last in sentences("".join(clauses[-1:]))):
                return True
    return False
