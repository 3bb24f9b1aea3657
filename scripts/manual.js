// Fills the commands into manual.1 from the table that --help uses, so that the two cannot differ.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';

async function loadCommands(root) {
  const { outputFiles } = await build({
    entryPoints: [join(root, 'src/cli/commands.ts')],
    bundle: true,
    external: ['./commands/*'],
    format: 'esm',
    write: false,
  });
  return (await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`)).commands;
}

const text = (words) => words.replaceAll('\\', '\\e').replace(/^[.']/, '\\&$&');
const sentence = (help) => text(`${help[0].toUpperCase()}${help.slice(1)}.`);

/** Turns commander's "-o, --out <file>" and "[inventory]" into mdoc. */
const usage = (words) =>
  words
    .replace(/(^| )-(\S)/g, '$1Fl $2')
    .replaceAll(',', ' ,')
    .replace(/<(.+?)>/g, 'Ar $1')
    .replace(/\[(.+?)\]/g, 'Op Ar $1')
    .replaceAll('...', ' ...');

const list = (items) => (items.length > 0 ? ['.Bl -tag -width Ds', ...items, '.El'] : []);

const describe = ({ name, args, help, example, options }) => [
  `.It Cm ${name} ${usage(args)}`.trim(),
  sentence(help),
  'For example:',
  `.Dl $ ocpgw-provision ${text(example)}`,
  ...list(options.flatMap(({ flags, help }) => [`.It ${usage(flags)}`, sentence(help)])),
];

export async function manual(root) {
  const commands = list((await loadCommands(root)).flatMap(describe)).join('\n');
  return readFileSync(join(root, 'scripts/manual.1'), 'utf8').replace('.\\" COMMANDS', () => commands);
}
