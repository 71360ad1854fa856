version: 1
objective: Rides of 10 km or more pay the lower rate.
checks:
  visible:
    - {name: fare, run: pytest -q tests/test_fare.py}
  suite: pytest -q
  hidden:
    - {name: boundary, run: pytest -q tests/test_boundary.py, overlay: hidden}
ladder:
  - {agent: command, run: python3 /agent/search.py, files: ../search-agent}
limits: {attempts: 4}
