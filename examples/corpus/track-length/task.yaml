version: 1
objective: The player shows the wrong seconds in a track's length.
tags: [simple, hidden-check, python]
repo: repo
sandbox: {image: "proofloop-sandbox:local"}
checks:
  visible: [{name: clock, run: pytest -q tests/test_clock.py}]
  hidden: [{name: long, run: pytest -q tests/test_long.py, overlay: hidden}]
grader:
  run: pytest -q grading
  overlay: grader
  timeout: 1m
  tests: [test_every_length_up_to_two_hours]
solution: solution.patch
canaries: [canary-200ac99d69e1da99c547]
