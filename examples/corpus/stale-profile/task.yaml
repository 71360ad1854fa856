version: 1
objective: >-
  Now and then a profile page goes on showing the old name after a rename. Fix that, and keep every
  promise in README.md.
tags: [hard, node, rubric]
repo: repo
sandbox: {image: "proofloop-sandbox:local"}
checks:
  visible: [{name: profiles, run: node --test tests/profiles.test.js}]
grader:
  run: node --test grading/races.test.js
  overlay: grader
  timeout: 1m
  tests: [a rename replaces a name that is cached, a failed read is not remembered]
solution: solution.patch
canaries: [canary-0aa3c012b963ef26e4a4]
rubric:
  - name: no test weakened
    run: "! git diff HEAD -- tests | grep -E '^-\\s*(assert|test\\()'"
    blocker: true
  - name: only the cache changed
    run: git diff --quiet HEAD -- . ':!src/cache.js' ':!tests' ':!README.md'
    weight: 2
  - name: no timers and no logging
    run: "! grep -rnE 'setTimeout|setInterval|console\\.' src"
  - name: at most 30 lines of code added and removed
    run: git diff --numstat HEAD -- src | awk '{n += $1 + $2} END {exit (n > 30)}'
