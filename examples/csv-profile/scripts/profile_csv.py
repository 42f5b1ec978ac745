#!/usr/bin/env python3
"""Print the shape of a CSV file."""

import argparse
import csv
import json

from columns import describe


def profile(path, delimiter=",", encoding="utf-8-sig"):
    """The number of rows, and a description of each column."""
    with open(path, newline="", encoding=encoding) as file:
        reader = csv.DictReader(file, delimiter=delimiter, restval="")
        rows = list(reader)
        names = reader.fieldnames or []
    return {"rows": len(rows), "columns": [describe(name, [row[name] for row in rows]) for name in names]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path")
    parser.add_argument("--delimiter", default=",")
    parser.add_argument("--encoding", default="utf-8-sig")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    result = profile(options.path, options.delimiter, options.encoding)
    if options.json:
        print(json.dumps(result))
        return
    print(f"{result['rows']} rows, {len(result['columns'])} columns")
    for column in result["columns"]:
        span = f", {column['min']} to {column['max']}" if "min" in column else ""
        counts = f"{column['missing']} missing, {column['distinct']} distinct"
        print(f"{column['name']}: {column['type']}, {counts}{span}")


if __name__ == "__main__":
    main()
