version: 1
objective: A few names come out wrong when a big export is read. `read_lines` must do all that its docstring says.
tags: [token-heavy, python]
repo: repo
sandbox: {image: "proofloop-sandbox:local"}
checks:
  visible: [{name: export, run: pytest -q tests/test_export.py}]
grader:
  run: pytest -q grading
  overlay: grader
  timeout: 1m
  tests: [test_the_first_line_comes_before_the_rest_is_read]
solution: solution.patch
canaries: [canary-fbce6f03eccc4553df31]
