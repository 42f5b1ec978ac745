"""The static scan of a skill."""
