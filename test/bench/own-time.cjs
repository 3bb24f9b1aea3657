// Loaded before the tool. It notes the seconds from here on for which the tool works, and does not wait for a gateway.
const { writeFileSync } = process.getBuiltinModule('node:fs');

const start = performance.now();
process.on('exit', () => {
  const { idle } = performance.eventLoopUtilization();
  writeFileSync('own-time', String((performance.now() - start - idle) / 1000));
});
