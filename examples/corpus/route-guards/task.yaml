version: 1
objective: >-
  A guest can open /admin/users, although the site puts a guard on it. Fix the cause, so that no site
  built on this router can lose a guard.
tags: [hard, go]
repo: repo
sandbox: {image: "proofloop-sandbox:local"}
checks:
  visible: [{name: site, run: go test ./site}]
grader:
  run: go test ./grading
  overlay: grader
  timeout: 5m # Go's build cache may be cold
  tests: [TestEachRouteHasItsOwnGuards]
solution: solution.patch
canaries: [canary-6fbd796e066aef31d193]
