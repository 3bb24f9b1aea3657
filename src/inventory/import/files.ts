import { Refusal } from '../../lib/errors.ts';
import { decode, MIB, readBytes, STDIN } from '../text.ts';
import { shown } from '../values.ts';
import { agentConfig, type Clues, installConfig, nodes } from './documents.ts';
import { parseImported } from './parse.ts';
import { Reader, type Remarks } from './reader.ts';

/** A node is some 20 kB of JSON. */
const MAX_BYTES = 16 * MIB;
const KINDS = 'give install-config.yaml, agent-config.yaml, or the output of "oc get nodes -o json"';

/** Most trusted first: a running cluster knows better than the files it was installed from. */
const READERS = [nodes, installConfig, agentConfig];

function readerFor(file: Reader): (typeof READERS)[number] {
  const kind = file.at('kind');
  if (kind.is('AgentConfig')) return agentConfig;
  if (kind.is('List', 'NodeList', 'Node')) return nodes;
  if (!kind.exists && (file.at('baseDomain').exists || file.at('platform').exists)) return installConfig;
  // The installer goes by the file's name, so an agent-config needs no kind.
  const isAgents =
    file.at('rendezvousIP').exists || (file.at('apiVersion').exists && file.at('hosts').exists);
  if (!kind.text() && isAgents) return agentConfig;
  const why = kind.text() ? `: its kind is ${shown(kind.text()!)}` : '';
  throw file.refusal({ cause: `this is not a file that can be imported${why}`, fix: KINDS });
}

/** The clues of each document, in an order that does not depend on that of the files. `-` is standard input. */
export function readClues(paths: string[], remarks: Remarks): Clues[] {
  const documents = [...new Set(paths)].flatMap((path) => {
    const sources = parseImported(decode(readBytes(path === '-' ? STDIN : path, MAX_BYTES, KINDS)), path);
    if (sources.length === 0) throw new Refusal({ place: path, cause: 'the file is empty', fix: KINDS });
    return sources.map((source) => new Reader(source, remarks));
  });
  return READERS.flatMap((read) => {
    const files = documents.filter((file) => readerFor(file) === read);
    if (read === nodes || !files[1]) return files.map(read);
    throw files[1].refusal({
      cause: `this is a second file of the same kind as ${files[0]!.place}`,
      fix: 'import one cluster at a time',
    });
  });
}
