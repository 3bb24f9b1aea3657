// A real terminal on the lab's operator host, and a person who types at it.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { quote } from '../../src/openbsd/shell.ts';
import { CHECKOUT, until } from '../lab/harness.js';

let terminals = 0;

export async function openTerminal(lab, args, node = process.execPath) {
  const socket = `wizard${terminals++}`;
  const tmux = (...words) => lab.sh('operator', ['tmux', '-u', '-L', socket, ...words].map(quote).join(' '));
  const command = [node, `${CHECKOUT}/bin/ocpgw-provision.js`, ...args].map(quote).join(' ');
  // The trap keeps this shell alive through a Ctrl-C, which the command still gets.
  const script = `trap : INT; ${command}; echo "exit $?."; stty -a | grep -o '.icanon'; sleep 600`;
  await tmux('-f', '/dev/null', 'new-session', '-d', '-x', '80', '-y', '40', 'sh', '-c', script);

  const screen = async () => (await tmux('capture-pane', '-p', '-J', '-S', '-')).trimEnd();
  const sees = (pattern, seconds = 30) =>
    until(async () => {
      const text = await screen();
      if (!(pattern instanceof RegExp ? pattern.test(text) : text.includes(pattern))) {
        throw new Error(`no ${pattern} on the screen:\n${text}`);
      }
      return text;
    }, seconds);
  /** An open question starts with "?"; an answered one does not. */
  const asked = (question) => sees(`\n? ${question}`, 60);
  const press = (...keys) => tmux('send-keys', ...keys);
  const type = (text) => press('-l', text);

  return {
    screen,
    sees,
    asked,
    press,
    type,
    async answer(question, text = '') {
      await asked(question);
      await type(`${text}\r`);
    },
    async choose(question, label) {
      const choices = (await asked(question)).split('\n? ').at(-1).split('\n').slice(1);
      const wanted = choices.findIndex((line) => line.slice(2).startsWith(label));
      const current = choices.findIndex((line) => !line.startsWith(' '));
      if (wanted < 0) throw new Error(`no ${label} among:\n${choices.join('\n')}`);
      await press(...Array(Math.abs(wanted - current)).fill(wanted > current ? 'Down' : 'Up'), 'Enter');
    },
    /** Also checks that the terminal was left as it was found. */
    async status() {
      const text = await sees(/exit \d+\.\n.icanon/, 60);
      if (text.includes('-icanon')) throw new Error('the terminal was left in raw mode');
      return Number(/exit (\d+)\.\n/.exec(text)[1]);
    },
  };
}

/** conda-forge's Node, installed into a cache on first use. Undefined where there is no micromamba. */
export function currentNode() {
  const prefix = join(CHECKOUT, 'node_modules/.cache/current-node');
  const node = join(prefix, 'bin/node');
  if (existsSync(node)) return node;
  const create = ['create', '-y', '-q', '-p', prefix, '--override-channels', '-c', 'conda-forge', 'nodejs'];
  const { error, status, stderr } = spawnSync('micromamba', create, { encoding: 'utf8' });
  if (error?.code === 'ENOENT') return undefined;
  if (status !== 0) throw new Error(`micromamba could not install Node:\n${stderr}`);
  return node;
}
