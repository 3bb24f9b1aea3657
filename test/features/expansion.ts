import { linesOf } from '../../src/openbsd/config/sources.ts';
import { readStatements } from '../../src/openbsd/config/statements.ts';
import { fakePf } from '../lab/pf/fake-pf.js';
import { printed } from '../openbsd/capture.ts';

const pfctl = fakePf();

/** What expand-pf.sh prints for these files, by the lab's pfctl. pf-rules.test.ts has the real one's output. */
export function labExpansion(texts) {
  const sources = { files: new Map(Object.entries(texts)) };
  const paths = [...sources.files.keys()];
  const marked = readStatements(sources, '/etc/pf.conf')
    .filter(({ words }) => words[0] !== 'load')
    .flatMap((each) => [
      `match label "ocpgw ${paths.indexOf(each.path)} ${each.line}"`,
      ...linesOf(sources, each),
    ]);
  const { stdout, status, stderr } = pfctl('-o none -nvf -', { stdin: `${marked.join('\n')}\n` });
  return printed(paths.map((path, index) => `# file ${index} ${path}\n`).join('') + stdout, status, stderr);
}
