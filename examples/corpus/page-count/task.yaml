version: 1
objective: A list that fills its last page exactly gets an empty page after it. It should not.
tags: [simple, python]
repo: repo
sandbox: {image: "proofloop-sandbox:local"}
checks:
  visible: [{name: pager, run: pytest -q tests/test_pager.py}]
grader:
  run: pytest -q grading
  overlay: grader
  timeout: 1m
  tests: [test_the_pages_hold_every_item_once]
solution: solution.patch
canaries: [canary-4e78dd3f83af72d0d5ea]
