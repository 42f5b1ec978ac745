"""What every layer stands on: the home, the one write path, and text."""
