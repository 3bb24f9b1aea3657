import { randomBytes } from 'node:crypto';
import type { Fact, Facts, Output } from '../../openbsd/fact.ts';
import { sh } from '../../openbsd/shell.ts';
import { Frames } from '../../ssh/frames.ts';
import type { Shell } from '../../ssh/types.ts';

/** So many paths of the greatest length still fit in the arguments of a program. */
const MOST_AT_ONCE = 200;

interface Call {
  reader: string | undefined;
  commands: string[];
}

/** The facts of one reader share a call, which takes the place of the first of them. */
function callsFor(wanted: Fact<unknown>[]): Call[] {
  const calls: Call[] = [];
  for (const { reader, command } of new Map(wanted.map((fact) => [fact.command, fact])).values()) {
    const open = reader && calls.findLast((call) => call.reader === reader);
    if (open && open.commands.length < MOST_AT_ONCE) open.commands.push(command);
    else calls.push({ reader, commands: [command] });
  }
  return calls;
}

async function answer(shell: Shell, { reader, commands }: Call): Promise<Output[]> {
  if (!reader) return Promise.all(commands.map((command) => shell.run(command)));
  const mark = randomBytes(12).toString('hex');
  const label = `read ${commands.join(' ')}`;
  const { stdout, stderr } = await shell.run(`${reader} ${sh`${mark} ${commands}`}`, { label });
  const frames = new Frames(mark);
  frames.push(stdout);
  return commands.map((_, index) => {
    // A reader that died must not make a file look absent.
    const { body, tag } = frames.complete[index] ?? { body: Buffer.alloc(0), tag: stderr || 'no answer' };
    return { status: tag ? 1 : 0, stdout: body, stderr: tag };
  });
}

/** Reads facts in the order given, in one round trip. */
export async function ask(shell: Shell, wanted: Fact<unknown>[], into: Facts): Promise<Facts> {
  await Promise.all(
    callsFor(wanted).map(async (call) =>
      (await answer(shell, call)).forEach((output, index) => into.record(call.commands[index]!, output)),
    ),
  );
  return into;
}
