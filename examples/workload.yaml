# troupe simulate --workload examples/workload.yaml
limits: { maxConcurrent: 16, maxDepth: 2 }
provider: { capacity: 12, tokensPerMinute: 2000000 }
faults: { transient: 0.02 }
runs: 100
load: 0.7
roots: { migration: 1, question: 9 }
agents:
  migration:
    turns: { uniform: [4, 8] }
    fanOut: { lognormal: [20, 0.5] }
    children: { editor: 3, tester: 1 }
  editor: {}
  tester:
    toolMs: { exponential: 30000 }
  question:
    turns: { oneOf: [1, 2, 5] }
    priority: 1
