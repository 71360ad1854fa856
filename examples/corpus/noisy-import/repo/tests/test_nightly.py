import random

from statement.importer import balance


def a_night():
    """The lines of a statement, and the balance that the bank gives for it."""
    rng = random.Random(7)
    lines, total = [], 0
    for number in range(3000):
        amount = rng.randrange(-40_000, 300_000)
        text = f"{amount / 100:,.2f}"
        if rng.random() < 0.02:
            amount, text = 0, "pending"
        if amount < 0 and rng.random() < 0.01:
            text = f"({text[1:]})"
        lines.append(f"TX{number:05};{rng.randrange(400):03};{text}")
        total += amount
    return lines, total


def test_a_short_statement():
    assert balance(["TX1;001;1,000.00", "TX2;002;-0.25"]) == 99_975


def test_the_import_agrees_with_the_bank():
    lines, expected = a_night()
    imported = balance(lines)
    assert imported == expected
