// Parses the command line, runs one command, and turns what it throws into an exit status.
import { Command, CommanderError, InvalidArgumentError } from 'commander';
import metadata from '../../package.json' with { type: 'json' };
import { describeProblem, Failure, messageOf, Refusal } from '../lib/errors.ts';
import { RELEASE } from '../lib/release.ts';
import { ConnectionLost } from '../ssh/types.ts';
import { commands } from './commands.ts';
import { yes } from './options.ts';
import { paint, printable, printJson, say } from './output.ts';

let mayChange = false;

function wholeNumber([least, most]: [number, number]) {
  return (text: string) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}

function buildProgram(): Command {
  const program = new Command(metadata.name)
    .description(`${metadata.description}.`)
    .version(RELEASE)
    .exitOverride()
    .showHelpAfterError('(add --help to see how it is used)')
    .addHelpText('after', '\nThe inventory defaults to inventory.yaml. To make one: ocpgw-provision wizard');

  // Defining all the others would only take time.
  const named = commands.filter(({ name }) => name.split(' ')[0] === process.argv[2]);
  for (const definition of named.length > 0 ? named : commands) {
    const [top = '', sub] = definition.name.split(' ');
    const parent = sub
      ? (program.commands.find((one) => one.name() === top) ?? program.command(top))
      : program;
    if (sub) parent.description([parent.description(), definition.help].filter(Boolean).join(', or '));
    const command = parent.command(sub ?? top).description(definition.help);
    if (definition.args) command.arguments(definition.args);
    for (const { flags, help, range, repeats } of definition.options) {
      if (range) command.option(flags, help, wholeNumber(range));
      else if (repeats) command.option(flags, help, (value, earlier: string[] = []) => [...earlier, value]);
      else command.option(flags, help);
    }
    command.addHelpText('after', `\nExample:\n  ${metadata.name} ${definition.example}`).action(async () => {
      mayChange = definition.options.includes(yes) && !command.opts().dryRun;
      await import('./zod.ts');
      const status = await (await definition.load()).run(command.args, command.opts<never>());
      process.exitCode = typeof status === 'number' ? status : 0;
    });
  }
  return program;
}

/** A transaction throws only Failures, so anything else came while no gateway was being changed. */
function asFailure(error: unknown): Failure {
  if (error instanceof Failure) return error;
  if (error instanceof ConnectionLost) {
    return new Refusal({
      cause: `lost the connection to ${error.message}`,
      fix: 'nothing was changed; run this again',
    });
  }
  const detail = error instanceof Error ? error.stack : undefined;
  return new Refusal({
    cause: messageOf(error),
    detail,
    fix: `this is a fault in ${metadata.name}; please report it`,
  });
}

function report(error: unknown): void {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode;
    return;
  }
  const { problems, exitStatus } = asFailure(error);
  for (const problem of problems)
    say(`${paint('red', 'error:', process.stderr)} ${printable(describeProblem(problem))}`);
  if (process.argv.includes('--json')) printJson({ exitStatus, problems });
  process.exitCode = exitStatus;
}

/** Output that cannot be written, as after "| head" or a hangup, is no reason to stop in the middle of a change. */
function watchOutput(): void {
  let lost: NodeJS.ErrnoException | undefined;
  process.stdout.on('error', (error: NodeJS.ErrnoException) => (lost ??= error));
  process.stderr.on('error', () => {});
  process.on('exit', (status) => {
    if (!lost) return;
    if (lost.code !== 'EPIPE')
      say(`${paint('red', 'error:', process.stderr)} cannot write the output: ${lost.message}`);
    // Exit status 1 promises that no gateway was changed.
    if (!mayChange && (status === 0 || status === 2)) process.exitCode = 1;
  });
}

/** Left to end by itself, Node would first finish a garbage collection. Output that waits for a pipe must not be cut. */
function leave(): void {
  if (process.stdout.writableLength + process.stderr.writableLength === 0) process.exit();
}

watchOutput();

// Start with a failure, so that a command that never finishes does not exit 0.
process.exitCode = 1;
void buildProgram()
  .parseAsync()
  .catch(report)
  // A write that has failed says so in the next turn.
  .then(() => setImmediate(leave));
