// A scheduling policy. Try it:  troupe simulate --policy fifo,default,./examples/policy.js
// Then run it for real:         troupe run "Review src/" --model sim --policy ./examples/policy.js
const MS_PER_AGENT = 60_000;

export default {
  name: 'fewest-agents',
  // The lowest rank goes first. With the time in it, a large run's turn comes in the end.
  rankRun(run) {
    const agents = [...run.unfinished.values()].reduce((sum, type) => sum + type.agents, 0);
    return run.waitingSince + MS_PER_AGENT * agents;
  },
};
