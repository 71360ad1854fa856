version: 1
objective: Get the tests to pass, by making each function in office/ do what its docstring says.
tags: [independent, python]
repo: repo
sandbox: {image: "proofloop-sandbox:local"}
checks:
  visible: [{name: office, run: pytest -q -x tests}]
grader:
  run: pytest -q grading
  overlay: grader
  timeout: 1m
  tests: [test_dates, test_mailing, test_releases, test_shares]
solution: solution.patch
canaries: [canary-21d763132e1444647d4e]
