import { Refusal } from '../../lib/errors.ts';
import { commands } from '../commands.ts';
import { print } from '../output.ts';

const NAME = 'ocpgw-provision';

const tops = [...new Set(commands.map(({ name }) => name.split(' ')[0] ?? ''))];

/** What may follow a command: its subcommands and its flags. */
function wordsAfter(top: string): string[] {
  const own = commands.filter(({ name }) => name.split(' ')[0] === top);
  const words = own.flatMap(({ name, options }) => [
    ...name.split(' ').slice(1),
    ...options.flatMap(({ flags }) => /--[\w-]+/.exec(flags) ?? []),
  ]);
  return [...new Set([...words, '--help'])];
}

const bash = () => `_ocpgw_provision() {
	local words='${tops.join(' ')} --help --version'
	[ "$COMP_CWORD" -eq 1 ] || case \${COMP_WORDS[1]} in
${tops.map((top) => `\t${top}) words='${wordsAfter(top).join(' ')}' ;;`).join('\n')}
	esac
	local typed=\${COMP_WORDS[COMP_CWORD]}
	COMPREPLY=($(compgen -W "$words" -- "$typed"))
	# With nothing typed yet, offer files rather than flags.
	[ -n "$typed" ] || [ "$COMP_CWORD" -eq 1 ] || [[ $words != -* ]] || COMPREPLY=()
}
complete -o default -F _ocpgw_provision ${NAME}`;

const scripts: Record<string, () => string> = {
  bash,
  zsh: () => `autoload -U +X compinit bashcompinit && compinit -i && bashcompinit\n${bash()}`,
  fish: () =>
    tops
      .flatMap((top) => [
        `complete -c ${NAME} -f -n __fish_use_subcommand -a ${top}`,
        ...wordsAfter(top).map(
          (word) =>
            `complete -c ${NAME} -n '__fish_seen_subcommand_from ${top}' ${word.startsWith('--') ? `-l ${word.slice(2)}` : `-a ${word}`}`,
        ),
      ])
      .join('\n'),
};

export function run([shell = '']: string[]): void {
  const script = Object.hasOwn(scripts, shell) ? scripts[shell] : undefined;
  if (!script)
    throw new Refusal({
      cause: `there is no completion for "${shell}"`,
      fix: `name one of: ${Object.keys(scripts).join(', ')}`,
    });
  print(script());
}
