"""Condense a skill or a session into a short SOP. A model writes, and the program checks.

material.py, session.py   what a draft is written from, and checked against
brief.py                  what the writer is told
draft.py                  a draft's parts, and the SOP that is made of them
check.py                  every check; details.py, hazards.py and grounding.py hold the three large ones
pointers.py               the sections that a draft points to instead of keeping their warnings
needs.py, needs_line.py   the required needs as the writer settles them, and the line that gives them
storage.py                store a draft, revert it, and carry it through an update
writer.py                 the whole round, with a draft from the caller or from the user's chat model
"""
