# Each lever against none, and all of them against a bare agent. `make levers` runs it, on a scripted model and with
# the corpus's patches beside agent.py. With real agents and models in their place, it measures the levers for you.
version: 1
tasks: [../corpus]
exclude: [print-ranges, sales-report, ticket-service] # which have no check, and so no loop
trials: 2
concurrency: 3
budget_usd: 1000
limits: {attempts: 6, budget_usd: 1}
prices:
  anthropic/cheap: {input: 1, output: 5}
  anthropic/strong: {input: 5, output: 25}
ladder:
  - &cheap {agent: command, model: anthropic/cheap, run: python3 /agent/agent.py, files: agent}
  - &strong {agent: command, model: anthropic/strong, run: python3 /agent/agent.py, files: agent}
arms:
  - {name: "off"}
  - {name: candidates, ladder: [{candidates: [*cheap, *cheap]}, *strong]}
  - {name: clusters, clusters: true}
  - {name: route, route: auto}
  - {name: verify_every, verify_every: 2s}
  - {name: stall_after, stall_after: 1}
  - {name: review, review: &council {agent: command, model: anthropic/cheap, run: python3 /agent/agent.py review, files: agent}}
  - {name: memory, memory: true}
  - {name: all, clusters: true, route: auto, verify_every: 2s, review: *council, memory: true}
  - {name: bare, bare: true, ladder: [{<<: *cheap, run: python3 /agent/agent.py bare}]}
