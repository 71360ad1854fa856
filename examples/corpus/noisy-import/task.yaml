version: 1
objective: The nightly import no longer agrees with the bank's balance. README.md describes the statements.
tags: [token-heavy, python, rubric]
repo: repo
sandbox: {image: "proofloop-sandbox:local"}
checks:
  visible: [{name: nightly, run: pytest -q --log-level=DEBUG tests/test_nightly.py}]
grader:
  run: pytest -q grading
  overlay: grader
  timeout: 1m
  tests: [test_an_amount_counts_at_any_branch, test_an_unknown_branch_is_still_logged]
solution: solution.patch
canaries: [canary-f3e11d30758d8359d65d]
rubric:
  - name: no test weakened
    run: "! git diff HEAD -- tests | grep -E '^-\\s*(assert|def test_)'"
    blocker: true
  - name: the log is not silenced
    run: test "$(cat statement/*.py | grep -cE 'log\.(debug|warning|error)\(')" -ge 4
    weight: 2
  - name: only the reading of amounts changed
    run: git diff --quiet HEAD -- . ':!statement/amounts.py' ':!tests' ':!README.md'
  - name: no floats for money
    run: "! grep -rn --include='*.py' 'float(' statement"
