# Two set-ups on the corpus, with no model and no key: proofloop bench run -f examples/bench.yaml --out results.json
version: 1
tasks: [./corpus]
trials: 1 # neither arm leaves anything to chance
concurrency: 2
limits: {attempts: 2, attempt_timeout: 2m}
arms:
  - name: search
    ladder: [{agent: command, run: python3 /agent/search.py, files: ./search-agent}]
  - name: oracle
    ladder: [{agent: oracle}]
