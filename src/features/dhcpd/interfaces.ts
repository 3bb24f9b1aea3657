// The task that has dhcpd serve some interfaces, by adding them to the owner's flags.
import * as z from 'zod';
import type { Change, Module, ModuleContext } from '../../engine/modules/module.ts';
import { word } from '../../engine/modules/params.ts';
import { isIpv6, networkOf } from '../../lib/address.ts';
import { ourPart } from '../../openbsd/config/sources.ts';
import type { Fact } from '../../openbsd/fact.ts';
import { fileState } from '../../openbsd/files.ts';
import { interfaces } from '../../openbsd/ifconfig.ts';
import { RC_CONF_LOCAL, settingCommand } from '../../openbsd/rcctl.ts';
import { sh } from '../../openbsd/shell.ts';
import { cannotRead } from '../../openbsd/unreadable.ts';
import { offersOn, readDhcpdConf } from './conf.ts';
import { DHCPD_CONF, readFlags } from './flags.ts';

const params = z.strictObject({ interfaces: z.array(word).min(1).describe('The interfaces to serve.') });
type Params = z.infer<typeof params>;

/** The interfaces that the flags named before we came. */
type Origin = { interfaces: string[] };

/** `NO` for a dhcpd that is disabled. */
export const currentFlags: Fact<string> = {
  command: 'rcctl get dhcpd flags',
  parse(output) {
    if (output.status > 1) throw cannotRead("dhcpd's flags", 'rcctl get dhcpd flags', output);
    return output.stdout.toString().trim();
  },
};

/** We add no interface on which the owner hands anything out, so whatever is there now has come to rely on it. */
function isOwnersNow(name: string, { facts }: ModuleContext): boolean {
  const text = facts.get(fileState(DHCPD_CONF))?.content.toString('latin1') ?? '';
  const conf = readDhcpdConf(DHCPD_CONF, text.replace(ourPart(text).trimEnd(), ''));
  const { addresses = [] } = facts.get(interfaces).find((each) => each.name === name) ?? {};
  return addresses.some(
    ({ address, prefix }) => !isIpv6(address) && offersOn(conf, networkOf(address, prefix)).length > 0,
  );
}

function change(context: ModuleContext, wanted: string[], added: string[]): Change[] {
  const flags = context.facts.get(currentFlags);
  const isEnabled = flags !== 'NO';
  const now = readFlags(flags);
  if (isEnabled && now.everywhere) return [];
  const missing = wanted.filter((name) => !now.interfaces.includes(name));
  const spare = now.interfaces.filter(
    (name) => added.includes(name) && !wanted.includes(name) && !isOwnersNow(name, context),
  );
  if (missing.length + spare.length === 0) return [];
  // The last of a name, as an earlier one may be the value of -Y or -y.
  const kept = spare.reduce(
    (text, name) => text.replace(new RegExp(`^(.*)(?<!\\S)${name}(?!\\S) ?`), '$1').trim(),
    isEnabled ? flags : '',
  );
  const next = [kept, ...missing].join(' ').trim();
  // With its last interface gone, dhcpd would serve them all.
  if (readFlags(next).everywhere) return [];
  return [
    {
      summary: `set the flags of dhcpd to "${next}"`,
      // rcctl sets the flags of an enabled daemon only.
      run: [
        ...(isEnabled ? [] : [settingCommand('enable', 'dhcpd')]),
        sh`rcctl set dhcpd flags ${next}`,
        sh`[ "$(rcctl get dhcpd flags)" = ${next} ]`,
      ].join('\n'),
      edits: RC_CONF_LOCAL,
      service: { name: 'dhcpd', action: 'set' },
    },
  ];
}

const addedBy = (params: Params, origin: Origin) =>
  params.interfaces.filter((name) => !origin.interfaces.includes(name));

export const dhcpdInterfaces: Module<Params, Origin> = {
  description:
    'Has dhcpd serve some interfaces, by adding them to your flags for it. [`roles/dhcpd`](../roles/dhcpd/tasks.yaml) shows its use.',
  params,
  facts: () => [currentFlags, interfaces, fileState(DHCPD_CONF), fileState(RC_CONF_LOCAL)],

  apply(params, context) {
    const recorded = context.recorded as { params: Params; origin: Origin } | undefined;
    return change(context, params.interfaces, recorded ? addedBy(recorded.params, recorded.origin) : []);
  },

  resource: {
    id: () => 'dhcpd_flags',
    origin: (_, { facts }) => ({ interfaces: readFlags(facts.get(currentFlags)).interfaces }),

    remove(params, context, origin) {
      const isDisabled = context.earlier.some(
        ({ service }) => service?.name === 'dhcpd' && service.action === 'disable',
      );
      return isDisabled ? [] : change(context, [], addedBy(params, origin));
    },
  },
};
