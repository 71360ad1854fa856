version: 1
objective: Parts are ordered again although a delivery that covers them is on its way. Stop that.
tags: [simple, python, rubric]
repo: repo
sandbox: {image: "proofloop-sandbox:local"}
checks:
  visible: [{name: stock, run: pytest -q tests/test_stock.py}]
grader:
  run: pytest -q grading
  overlay: grader
  timeout: 1m
  tests: [test_reserved_units_count_against_and_ordered_units_for]
solution: solution.patch
canaries: [canary-c0516a04b422b7c1c0ba]
rubric:
  - name: no test weakened
    run: "! git diff HEAD -- tests | grep -E '^-\\s*(assert|def test_)'"
    blocker: true
  - name: at most 4 lines of code added and removed
    run: git diff --numstat HEAD -- . ':!tests' | awk '{n += $1 + $2} END {exit (n > 4)}'
    weight: 2
  - name: prints nothing
    run: "! grep -n 'print(' stock.py"
