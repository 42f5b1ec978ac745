"""Moved; goes once its importers follow."""

from ga_memory.skills.manage.export import AgentSkill as AgentSkill
from ga_memory.skills.manage.export import as_agent_skill as as_agent_skill
