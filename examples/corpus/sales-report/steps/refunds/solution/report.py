"""Prints the sales of each region, less any refunds."""

import argparse
import csv
from collections import defaultdict
from decimal import Decimal


def rows(path: str) -> list[dict[str, str]]:
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sales")
    parser.add_argument("--refunds")
    args = parser.parse_args()

    totals: dict[str, Decimal] = defaultdict(Decimal)
    regions: dict[str, str] = {}
    for sale in rows(args.sales):
        regions[sale["order"]] = sale["region"]
        totals[sale["region"]] += Decimal(sale["amount"])
    for refund in rows(args.refunds) if args.refunds else []:
        if refund["order"] not in regions:
            parser.error(f"there is no order {refund['order']} to refund")
        totals[regions[refund["order"]]] -= Decimal(refund["amount"])
    for region in sorted(totals, key=lambda region: (-totals[region], region)):
        print(f"{region}: {totals[region]:.2f}")


if __name__ == "__main__":
    main()
