// Makes this gateway win every CARP election without touching its peer. The peer may have advskew 0, so the only
// way to advertise faster is a lower advbase. The owner's carp interfaces go along, as they do in a failover:
// addresses that are split between two masters would send each reply through the wrong firewall.
import * as z from 'zod';
import { PREEMPT, type Timing, timingCommand } from '../../openbsd/carp.ts';
import { interfaces } from '../../openbsd/ifconfig.ts';
import { sh } from '../../openbsd/shell.ts';
import { sysctlCommand, sysctlValue } from '../../openbsd/sysctl.ts';
import type { Change, Module, ModuleContext } from './module.ts';

const advskew = z.int().min(0).max(254);

const params = z.strictObject({
  advskew: advskew.describe('The advskew with which it leads.'),
  usual: z
    .array(z.strictObject({ name: z.string().regex(/^carp\d+$/), advbase: z.int().min(1), advskew }))
    .describe('Each carp interface, with the timing that it has when this gateway does not lead.'),
  preempts: z.boolean().describe('Whether preemption is on when it does not lead.'),
  since: z.string().optional().describe('The last run before it began to lead.'),
});
export type Lead = z.infer<typeof params>;

const leading = ({ usual, advskew }: Lead): Timing[] =>
  usual.map(({ name, advbase }) => ({ name, advbase: advbase - 1, advskew }));

/** For rc.local, which runs while rc still keeps the gateway demoted. */
export function bootCommands(lead: Lead): string[] {
  return [...leading(lead).map(timingCommand), ...(lead.preempts ? [] : [`sysctl -q ${PREEMPT}=1`])];
}

/** An interface that is missing now may be made or destroyed by the same run, so each command looks first. */
function retime(wanted: Timing[], otherwise: Timing[], { facts }: ModuleContext): Change[] {
  const command = (timing: Timing) =>
    sh`! ifconfig ${timing.name} >/dev/null 2>&1 || ` + timingCommand(timing);
  return wanted.flatMap((timing, index): Change[] => {
    const { name, advbase, advskew } = timing;
    const live = facts.get(interfaces).find((each) => each.name === name)?.carp;
    if (live?.advbase === advbase && live.advskew === advskew) return [];
    return [
      {
        summary: `set advbase ${advbase} advskew ${advskew} on ${name}`,
        stage: 'last',
        run: command(timing),
        undo: command(live ? { ...live, name } : otherwise[index]!),
      },
    ];
  });
}

function preempt(value: '0' | '1', { preempts }: Lead, { facts }: ModuleContext): Change[] {
  const before = facts.get(sysctlValue(PREEMPT)) ?? '0';
  if (preempts || before === value) return [];
  const [run, undo] = [sysctlCommand(PREEMPT, value), sysctlCommand(PREEMPT, before)];
  return [{ summary: `set ${PREEMPT} from ${before} to ${value}`, stage: 'last', run, undo }];
}

export const lead: Module<Lead, null> = {
  description:
    'Not for your roles: the tool adds it to the run of a gateway that is [changed alone](pair.md#changing-one-gateway-alone).',
  params,
  facts: () => [interfaces, sysctlValue(PREEMPT)],
  apply: (lead, context) => [...retime(leading(lead), lead.usual, context), ...preempt('1', lead, context)],
  resource: {
    id: () => 'carp',
    origin: () => null,
    remove(lead, context) {
      const changes = [...preempt('0', lead, context), ...retime(lead.usual, leading(lead), context)];
      // Where both lead, the standby slows down before the master does, or it would take over for a moment.
      return context.peer?.standby ? changes.map(({ stage, ...change }) => change) : changes;
    },
  },
};
