// The acceptance run on a spare gateway. It uses only the command and ssh; see scripts/test-gateway.js.
import { spawnSync } from 'node:child_process';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

const COMMAND = fileURLToPath(new URL('../../bin/ocpgw-provision.js', import.meta.url));
const FINGERPRINT = readFileSync(new URL('fingerprint.sh', import.meta.url), 'utf8');

function output(command, args, input) {
  const { status, stdout, stderr } = spawnSync(command, args, {
    input,
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
  });
  if (status !== 0) throw new Error(`${args.slice(-3).join(' ')} exited ${status}\n${stderr}`);
  return stdout;
}

const provision = (...args) => JSON.parse(output(process.execPath, [COMMAND, ...args, '--json']));

function fingerprint({ gateways }, path) {
  return gateways.flatMap(({ name, host, user, port, identityFile }) => {
    const key = identityFile?.startsWith('~')
      ? identityFile
      : identityFile && resolve(dirname(path), identityFile);
    const options = Object.entries({ '-l': user, '-p': port, '-i': key }).filter(([, value]) => value);
    const shell = 'sh -c \'[ "$(id -u)" = 0 ] && exec sh || exec doas -n sh\'';
    const text = output(
      'ssh',
      ['-o', 'BatchMode=yes', ...options.flat().map(String), '--', host, shell],
      `{\n${FINGERPRINT}}`,
    );
    return text.split('\n').map((line) => `${name}: ${line}`);
  });
}

function difference(before, after) {
  const only = (lines, others, sign) => lines.filter((line) => !others.has(line)).map((line) => sign + line);
  return [...only(before, new Set(after), '- '), ...only(after, new Set(before), '+ ')].join('\n');
}

function withChangedNode(inventory) {
  const changed = structuredClone(inventory);
  const { nodes } = changed.clusters[0];
  if (nodes.length > 1) nodes.at(-1).drained = !nodes.at(-1).drained;
  else nodes[0].name += '-b';
  return changed;
}

export function accept(path) {
  let passed = 0;
  function step(title, work) {
    const fault = work();
    if (fault) throw new Error(`${title}:\n${fault}`);
    passed++;
    console.log(`ok  ${title}`);
  }

  // Beside the inventory, where its relative paths and template overrides hold.
  const changedPath = join(dirname(path), `.acceptance-${process.pid}.json`);
  try {
    const { inventory } = provision('validate', path);
    const now = () => fingerprint(inventory, path);
    const began = now();
    let applied;
    step(
      'the gateway is a spare one',
      () =>
        began.some((line) => line.endsWith(': /var/db/ocpgw')) &&
        'it has been provisioned, and this run would destroy that',
    );
    step('apply', () => !provision('apply', path, '--yes').changed && 'it changed nothing');
    step('a second apply changes nothing', () => {
      applied = now();
      return provision('apply', path, '--yes').changed ? 'it made changes' : difference(applied, now());
    });
    step('change a node', () => {
      writeFileSync(changedPath, JSON.stringify(withChangedNode(inventory)));
      provision('apply', changedPath, '--yes');
      return !difference(applied, now()) && 'the gateway is as before';
    });
    step('roll back', () => provision('rollback', path, '--yes') && difference(applied, now()));
    step('destroy', () => !provision('destroy', path, '--yes').changed && 'it changed nothing');
    step('the gateway is as it began', () => difference(began, now()));
    console.log(`${passed} passed, 0 failed`);
    return true;
  } catch (error) {
    console.log(`FAILED  ${error.message}\n${passed} passed, 1 failed`);
    if (passed > 1) console.log(`"ocpgw-provision destroy ${path}" removes what this run left.`);
    return false;
  } finally {
    rmSync(changedPath, { force: true });
  }
}
