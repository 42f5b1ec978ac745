"""Skill hubs: which to ask, searching them, downloading from them, and serving one."""
