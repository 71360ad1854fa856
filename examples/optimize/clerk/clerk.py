"""An agent that needs no model. It adds up amounts, and follows its system prompt to the letter.

It can read several ways of writing an amount, but uses only those that the prompt speaks of.
"""

import os
import re
import sys
from decimal import Decimal, InvalidOperation
from pathlib import Path

# A word of the prompt, and the rewriting that it stands for.
HABITS = {
    "currency": (r"[$£€]", ""),
    "thousands": (r"(?<=\d),(?=\d{3})", ""),
    "parentheses": (r"^\((.*)\)$", r"-\1"),
}


def read(written: str, system_prompt: str) -> Decimal:
    amount = written
    for word, (pattern, replacement) in HABITS.items():
        if word in system_prompt.lower():
            amount = re.sub(pattern, replacement, amount)
    try:
        return Decimal(amount)
    except InvalidOperation:
        sys.exit(f"cannot read the amount {written}")


def main() -> None:
    system_prompt = Path(os.environ["PROOFLOOP_SYSTEM_PROMPT_FILE"]).read_text()
    amounts = sys.stdin.read().split("Add up:", 1)[1].splitlines()[0].split()
    total = sum(read(amount, system_prompt) for amount in amounts)
    Path("total.txt").write_text(f"{total:.2f}\n")


if __name__ == "__main__":
    main()
