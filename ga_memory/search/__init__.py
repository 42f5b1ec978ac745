"""One index over every layer, and the ways to find and read what it holds."""
