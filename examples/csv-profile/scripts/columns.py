"""Describe one column of a table."""

from datetime import date


def describe(name, cells):
    """The column's type, its counts of missing and distinct values, and its range where it has one."""
    present = [cell.strip() for cell in cells if cell.strip()]
    summary = {"name": name, "type": "text", "missing": len(cells) - len(present)}
    summary["distinct"] = len(set(present))
    for kind, parse in (("number", float), ("date", date.fromisoformat)):
        try:
            return {**summary, "type": kind, "min": min(present, key=parse), "max": max(present, key=parse)}
        except ValueError:
            continue
    return summary
