"""Moved; goes once its importers follow."""

from ga_memory.skills.manage.listing import Listed as Listed
from ga_memory.skills.manage.listing import list_skills as list_skills
from ga_memory.skills.on_disk import files_of as files_of
