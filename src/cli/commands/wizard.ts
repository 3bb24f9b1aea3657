import { importCluster } from '../../inventory/import/cluster.ts';
import { Refusal } from '../../lib/errors.ts';
import { quote } from '../../openbsd/shell.ts';
import { DEFAULT_INVENTORY } from '../defaults.ts';
import { isInteractive } from '../prompts.ts';
import { remark, say } from '../wizard/screen.ts';
import { runWizard } from '../wizard/wizard.ts';

export async function run(
  [path = DEFAULT_INVENTORY]: string[],
  { from }: { from?: string[] },
): Promise<void> {
  if (!isInteractive()) {
    throw new Refusal({
      cause: 'the wizard asks questions, and there is no terminal to ask them on',
      fix: 'run it in a terminal, or make the inventory with "ocpgw-provision import"',
    });
  }
  const imported = from && importCluster(from);
  imported?.notes.forEach(remark);

  const ending = await runWizard(path, imported?.cluster);
  if (ending === 'save') remark(`Next: ocpgw-provision apply ${quote(path)}`);
  if (ending !== 'apply') return;
  say('');
  const apply = await import('./apply.ts');
  return apply.run([path], {});
}
