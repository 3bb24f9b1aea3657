// require() for the chunks in dist/, with V8's bytecode kept from one run of a command to the next.
// Node has such a cache of its own only from version 22.
const { mkdirSync, readFileSync, renameSync, statSync, writeFileSync } = require('node:fs');
const { dirname, isAbsolute, join } = require('node:path');
const { Script } = require('node:vm');

const dist = join(__dirname, '..', 'dist');
const { HOME = '', XDG_CACHE_HOME = join(HOME, '.cache') } = process.env;
const command = /^[a-z][a-z-]*$/.exec(process.argv[2] ?? '')?.[0] ?? 'main';
const cacheFile = join(XDG_CACHE_HOME, 'ocpgw-provision', command);

// V8 itself checks only its version, its flags and the length of the text.
const stamp = [process.execPath, join(dist, 'main.js')]
  .map((path) => `${path} ${statSync(path).ctimeMs}`)
  .join();

function readCache() {
  try {
    if (!isAbsolute(cacheFile) || statSync(cacheFile).uid !== process.getuid()) return {};
    return JSON.parse(readFileSync(cacheFile, 'utf8'))[stamp] ?? {};
  } catch {
    return {};
  }
}

const cached = readCache();
const chunks = new Map();

// After a success, when the functions that the command needs have all been compiled.
process.on('exit', (status) => {
  const complete = [...chunks.values()].every(({ script }) => script.cachedDataRejected === false);
  if (status !== 0 || complete || !isAbsolute(cacheFile)) return;
  const fresh = Object.fromEntries(
    [...chunks].map(([name, { script }]) => [name, script.createCachedData().toString('base64')]),
  );
  try {
    mkdirSync(dirname(cacheFile), { recursive: true, mode: 0o700 });
    writeFileSync(`${cacheFile}.${process.pid}`, JSON.stringify({ [stamp]: { ...cached, ...fresh } }));
    renameSync(`${cacheFile}.${process.pid}`, cacheFile);
  } catch {
    // Without a cache the next run is only slower.
  }
});

module.exports = function load(name) {
  if (!name.startsWith('./')) return require(name);
  if (!chunks.has(name)) {
    const filename = join(dist, name);
    const cachedData = cached[name] && Buffer.from(cached[name], 'base64');
    const script = new Script(readFileSync(filename, 'utf8'), { filename, cachedData });
    chunks.set(name, { script, exports: {} });
    script.runInThisContext()(chunks.get(name), load, dist);
  }
  return chunks.get(name).exports;
};
