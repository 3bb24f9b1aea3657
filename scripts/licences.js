// The licences of the libraries in the bundle, which must travel with their code.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

function notice(folder) {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const texts = readdirSync(folder)
    .filter((file) => /^(licen[cs]e|notice|copying|copyright)/i.test(file))
    .map((file) => readFileSync(join(folder, file), 'utf8').trim());
  if (texts.length === 0 && !license) throw new Error(`${name} states no licence, so it cannot be bundled`);
  return [`==== ${name} ${version} ====`, ...(texts.length > 0 ? texts : [license])].join('\n\n');
}

/** `inputs` are the bundled files, relative to `root`. */
export function licences(root, inputs) {
  const folders = inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []);
  return [...new Set(folders)]
    .sort()
    .map((folder) => `${notice(join(root, folder))}\n`)
    .join('\n');
}
