// Preloaded into each contender. It reports the whole process, all threads included, on descriptor 3.
const { readFileSync, writeSync } = require('node:fs');

process.on('exit', () => {
  if (!require('node:worker_threads').isMainThread) return;
  const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
  // On Linux, maxRSS starts at the size of the process that forked this one.
  const peakKiB =
    process.platform === 'linux' ? /VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1] : maxRSS;
  writeSync(3, JSON.stringify({ cpuS: (userCPUTime + systemCPUTime) / 1e6, peakMiB: peakKiB / 1024 }));
});
