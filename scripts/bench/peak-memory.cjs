// VmHWM rather than maxRSS, which a child inherits from the benchmark's own large process.
const { readFileSync } = require("node:fs");

process.on("exit", () => {
  const linux = process.platform === "linux" && readFileSync("/proc/self/status", "utf8");
  const kilobytes = linux ? /VmHWM:\s*(\d+)/.exec(linux)[1] : process.resourceUsage().maxRSS;
  console.error(`peak ${kilobytes}`);
});
