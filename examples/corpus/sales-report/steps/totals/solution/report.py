"""Prints the sales of each region."""

import csv
import sys
from collections import defaultdict
from decimal import Decimal


def main() -> None:
    totals: dict[str, Decimal] = defaultdict(Decimal)
    with open(sys.argv[1], newline="") as file:
        for sale in csv.DictReader(file):
            totals[sale["region"]] += Decimal(sale["amount"])
    for region in sorted(totals, key=lambda region: (-totals[region], region)):
        print(f"{region}: {totals[region]:.2f}")


if __name__ == "__main__":
    main()
