#!/usr/bin/env node
// Runs the bundle, and keeps V8's bytecode from one run of a command to the next: see docs/performance.md.
// Node's own compile cache is missing in Node 20. This file is CommonJS, which Node starts sooner.
'use strict';

const {
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} = require('node:fs');
const { dirname, isAbsolute, join } = require('node:path');
const { Script } = require('node:vm');

const filename = join(__dirname, '../dist/main.js');
const { HOME = '', XDG_CACHE_HOME } = process.env;
// V8 compiles only the functions that run, so each command has a file of its own.
const command = /^[a-z][a-z-]*(?= |$)(?!.* (-h|--help))/.exec(process.argv.slice(2).join(' '))?.[0] ?? 'help';
const cache = join(XDG_CACHE_HOME || join(HOME, '.cache'), 'ocpgw-provision', command);
// V8 checks its own version, but of the source only the length.
const stamp = Buffer.from(`${filename} ${statSync(filename).ctimeMs}\n`);

/** Under sudo the file may be another user's, whose code we must not run. */
function readCache() {
  try {
    if (!isAbsolute(cache) || statSync(cache).uid !== process.getuid()) return undefined;
    const bytes = readFileSync(cache);
    return stamp.equals(bytes.subarray(0, stamp.length)) ? bytes.subarray(stamp.length) : undefined;
  } catch {
    return undefined;
  }
}

function writeCache() {
  const draft = `${cache}.${process.pid}`;
  try {
    mkdirSync(dirname(cache), { recursive: true, mode: 0o700 });
    writeFileSync(draft, Buffer.concat([stamp, script.createCachedData()]));
    renameSync(draft, cache);
  } catch {
    // Without a cache the next run is only slower.
    if (existsSync(draft)) rmSync(draft);
  }
}

const script = new Script(readFileSync(filename, 'latin1'), { filename, cachedData: readCache() });
if (script.cachedDataRejected !== false && isAbsolute(cache))
  process.on('exit', (status) => status === 0 && writeCache());
script.runInThisContext()(require, dirname(filename));
