"""A folder of skills and SOPs, served as a hub."""
