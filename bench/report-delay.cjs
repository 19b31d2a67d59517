// Preloaded into a process, it prints how late its event loop was.
const { monitorEventLoopDelay } = require('node:perf_hooks');

const delays = monitorEventLoopDelay({ resolution: 1 });
delays.enable();
process.on('exit', () =>
  console.error(`delay: p99 ${(delays.percentile(99) / 1e6).toFixed(1)} ms, worst ${(delays.max / 1e6).toFixed(0)} ms`),
);
