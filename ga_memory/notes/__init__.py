"""Notes in two ledgers, and recorded turns."""
