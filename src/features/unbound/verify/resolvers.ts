// Asking for names: with dig on a gateway, or from this machine.
import { Resolver as Client } from 'node:dns/promises';
import ipaddr from 'ipaddr.js';
import type { Session } from '../../../engine/plan/session.ts';
import { reverseName } from '../conf.ts';
import type { Fact } from '../../../openbsd/fact.ts';
import { sh } from '../../../openbsd/shell.ts';

const TIMEOUT = 2000;
/** A shell command has room for far more; a timeout has not. */
const BATCH = 100;

export interface Question {
  /** For a PTR, the address. */
  name: string;
  type: 'A' | 'AAAA' | 'PTR' | 'CNAME' | 'TXT' | 'SRV';
}

/** No values means that there is no such name or record. Undefined means no usable answer. */
export type Answer = string[] | undefined;

export interface Resolver {
  address: string;
  ask(questions: Question[]): Promise<Answer[]>;
}

const tidy = (value: string) =>
  ipaddr.isValid(value) ? ipaddr.parse(value).toString() : value.toLowerCase().replace(/\.$/, '');

/** A record's data as dig or a zone file spells it, in the one spelling that answers are compared in. */
export function valueOf(type: Question['type'], data: string): string {
  if (type !== 'TXT') return tidy(data);
  const strings = [...data.matchAll(/"((?:\\.|[^"\\])*)"/g)].map(([, text]) => text);
  return strings
    .join('')
    .replace(/\\(?:(\d{3})|(.))/g, (_, code?: string, char = '') =>
      code ? String.fromCharCode(Number(code)) : String(char),
    );
}

async function resolveWith(client: Client, name: string, type: Question['type']): Promise<string[]> {
  if (type === 'TXT') return (await client.resolveTxt(name)).map((strings) => strings.join(''));
  if (type !== 'SRV') return (await client.resolve(name, type)).map(tidy);
  return (await client.resolveSrv(name)).map((srv) =>
    tidy(`${srv.priority} ${srv.weight} ${srv.port} ${srv.name}`),
  );
}

const nameOf = ({ name, type }: Question) => (type === 'PTR' ? reverseName(name) : name);

export function parseDig(text: string, questions: Question[]): Answer[] {
  const replies = text.split(';; ->>HEADER<<-').slice(1);
  return questions.map((question) => {
    const asked = (line: string) =>
      line.split(/\s+/).join(' ') === `;${nameOf(question)}. IN ${question.type}`;
    const reply = replies.find((one) => one.split('\n').some(asked));
    if (!reply || !/status: (NOERROR|NXDOMAIN)/.test(reply)) return undefined;
    const records = [...reply.matchAll(/^[^;\s]\S*\s+\d+\s+IN\s+(\w+)\s+(.+)/gm)];
    return records.flatMap(([, type, value = '']) =>
      type === question.type ? valueOf(question.type, value) : [],
    );
  });
}

/** Without a server, the first in the gateway's resolv.conf that answers. Undefined if none does. */
export async function resolverOn(session: Session, server?: string): Promise<Resolver | undefined> {
  const answering: Fact<string | undefined> = {
    command: sh`dig +tries=1 +time=2 ${server ? [`@${server}`] : []} localhost.`,
    parse: ({ stdout }) => /^;; SERVER: ([^#]+)#/m.exec(stdout.toString())?.[1],
  };
  const address = (await session.read([answering])).get(answering);
  if (!address) return undefined;

  async function ask(questions: Question[]): Promise<Answer[]> {
    if (questions.length === 0) return [];
    const batch = questions.slice(0, BATCH);
    const words = batch.flatMap((question) => [`${nameOf(question)}.`, question.type]);
    const command = sh`timeout 20 dig +noall +comments +question +answer +tries=1 +time=2 ${`@${address}`} ${words}`;
    const { stdout } = await session.shell.run(command);
    return [...parseDig(stdout.toString(), batch), ...(await ask(questions.slice(BATCH)))];
  }
  return { address, ask };
}

/** The first of these servers that answers a question. Each is asked alone, so that it is known who answered. */
export async function resolverHere(servers: string[], first: Question): Promise<Resolver | undefined> {
  for (const address of servers) {
    const client = new Client({ timeout: TIMEOUT, tries: 1 });
    client.setServers([address]);
    let silent = false;
    const askOne = async (question: Question): Promise<Answer> => {
      try {
        return await resolveWith(client, nameOf(question), question.type);
      } catch (error) {
        const { code = '' } = error as NodeJS.ErrnoException;
        silent ||= ['ETIMEOUT', 'ECONNREFUSED', 'EREFUSED'].includes(code);
        return ['ENOTFOUND', 'ENODATA'].includes(code) ? [] : undefined;
      }
    };
    const ask = async (questions: Question[]): Promise<Answer[]> =>
      questions.length === 0
        ? []
        : [
            ...(await Promise.all(questions.slice(0, BATCH).map(askOne))),
            ...(await ask(questions.slice(BATCH))),
          ];
    await askOne(first);
    if (!silent) return { address, ask };
  }
  return undefined;
}
