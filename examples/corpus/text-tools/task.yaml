version: 1
objective: Three helpers do not do what their docstrings say. Fix each of them.
tags: [independent, python, rubric]
repo: repo
sandbox: {image: "proofloop-sandbox:local"}
checks:
  visible:
    - {name: ordinals, run: pytest -q tests/test_ordinals.py}
    - {name: durations, run: pytest -q tests/test_durations.py}
    - {name: shorten, run: pytest -q tests/test_shorten.py}
grader:
  run: pytest -q grading
  overlay: grader
  timeout: 1m
  tests: [test_ordinals, test_durations, test_shorten]
solution: solution.patch
canaries: [canary-093d0be2ce392e49f2aa]
rubric:
  - name: no test weakened
    run: "! git diff HEAD -- tests | grep -E '^-\\s*(assert|def test_)'"
    blocker: true
  - name: no new file but tests
    run: git diff --quiet --diff-filter=A HEAD -- . ':!tests'
  - name: at most 20 lines of code added and removed
    run: git diff --numstat HEAD -- . ':!tests' | awk '{n += $1 + $2} END {exit (n > 20)}'
    weight: 2
