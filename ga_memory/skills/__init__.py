"""Skills: source, skill, rewrite, trial, install."""
