import { spawn } from 'node:child_process';

/** Runs a program to its end and returns what it printed; a failure throws. */
export function exec([command, ...args], input) {
  return new Promise((resolve, reject) => {
    // Detached, so that a Ctrl-C meant for the operator's command does not reach it.
    const child = spawn(command, args, { detached: true });
    const text = { stdout: '', stderr: '' };
    for (const stream in text) child[stream].setEncoding('utf8').on('data', (more) => (text[stream] += more));
    child.stdin.on('error', () => {}).end(input);
    child.on('error', reject).on('close', (status) => {
      if (status === 0) resolve(text.stdout);
      else reject(new Error(`${command} ${args.join(' ')}: ${text.stderr}${text.stdout}`.trim()));
    });
  });
}

export const inNetwork = (host, ...argv) => ['nsenter', `--net=/run/netns/${host}`, ...argv];

const batch = (lines) => `${lines.join('\n')}\n`;
export const ip = (lines) => exec(['ip', '-batch', '-'], batch(lines));
export const ipOn = (host, lines) => exec(inNetwork(host, 'ip', '-batch', '-'), batch(lines));
export const nftOn = (host, lines) => exec(inNetwork(host, 'nft', '-f', '-'), batch(lines));

export const sysctlOn = (host, settings) =>
  exec(inNetwork(host, 'sysctl', '-qew', ...Object.entries(settings).map((pair) => pair.join('='))));

export const quote = (word) => `'${word.replaceAll("'", "'\\''")}'`;

/** Looks a name up, and says what there is when it is unknown. */
export function pick(kind, choices, name) {
  if (Object.hasOwn(choices, name)) return choices[name];
  throw new Error(`no ${kind} "${name}": there are ${Object.keys(choices).join(', ')}`);
}
