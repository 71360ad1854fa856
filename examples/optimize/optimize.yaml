# A prompt is improved with no model and no key: proofloop optimize -f examples/optimize/optimize.yaml
version: 1
held_in: [./held-in]
held_out: [./held-out]
prompt: prompt.md
program: program.md
ladder: [{agent: command, run: python3 /agent/clerk.py, files: ./clerk}]
proposer: {agent: command, run: python3 /agent/coach.py, files: ./coach}
rounds: 3
baseline_runs: 2 # the clerk leaves nothing to chance
