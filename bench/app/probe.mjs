// Loaded into the server. On a signal it collects garbage and prints what is left, and what the process holds.
process.on("SIGUSR2", () => {
  const { rss } = process.memoryUsage();
  globalThis.gc();
  const { heapUsed, external } = process.memoryUsage();
  console.error(`probe ${JSON.stringify({ live: heapUsed + external, rss, cpu: process.cpuUsage() })}`);
});
