version: 1
objective: >-
  Some invoices in the monthly run have the wrong total, yet each is right when it is made alone.
  Find out why, and make billing do what README.md says.
tags: [hard, python, rubric]
repo: repo
sandbox: {image: "proofloop-sandbox:local"}
checks:
  visible: [{name: monthly-run, run: pytest -q tests/test_run.py}]
grader:
  run: pytest -q grading
  overlay: grader
  timeout: 1m
  tests: [test_no_order_of_tenants_changes_a_total]
solution: solution.patch
canaries: [canary-66698a8a8ead3284e44f]
rubric:
  - name: no test weakened
    run: "! git diff HEAD -- tests | grep -E '^-\\s*(assert|def test_)'"
    blocker: true
  - name: fixed at the cause, so that merge leaves its layers alone
    run: python3 -m pytest -q rubric
    weight: 3
  - name: at most 15 lines of code added and removed
    run: git diff --numstat HEAD -- . ':!tests' | awk '{n += $1 + $2} END {exit (n > 15)}'
