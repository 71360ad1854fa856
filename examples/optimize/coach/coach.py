"""A proposer that needs no model. It adds the rule that would explain most of the clerk's failures.

When no rule is left it proposes a pep talk, which does nothing, and which the loop discards.
"""

import json
import re
from pathlib import Path

# What an amount that could not be read looks like, and the rule for it.
RULES = {
    r"[$£€]": "Ignore currency signs.",
    r"\d,\d": "Commas separate thousands.",
    r"\(.*\)": "An amount in parentheses is negative.",
}
PEP_TALK = "Take great care, and check your work."


def main() -> None:
    prompt = Path("prompt.md").read_text()
    failures = json.loads(Path("evidence.json").read_text())["failures"]
    explained = {
        rule: [failure for failure in failures if re.search(sign, failure["last_words"])]
        for sign, rule in RULES.items()
        if rule not in prompt
    }
    advice, cases = max([(PEP_TALK, []), *explained.items()], key=lambda item: len(item[1]))
    Path("prompt.md").write_text(f"{prompt}{advice}\n")
    rationale = {
        "hypothesis": cases[0]["last_words"] if cases else "The clerk may be careless.",
        "fix": advice,
        "pattern": "crash",
        "evidence": [failure["id"] for failure in cases],
        "predicted_fixes": [failure["task"] for failure in cases],
    }
    Path("rationale.json").write_text(json.dumps(rationale))


if __name__ == "__main__":
    main()
