// What a plan means for routing.
import type { Effect } from '../../engine/plan/effect.ts';
import { accessEffect, type Transition } from '../effects.ts';

export function forwardingEffects({ steps }: Transition): Effect[] {
  return steps
    .filter(
      ({ task }) => task.module === 'sysctl' && /\.forwarding$/.test((task.params as { name: string }).name),
    )
    .map(({ task, removal }) => {
      const family = (task.params as { name: string }).name.includes('inet6') ? 'IPv6' : 'IPv4';
      return accessEffect(
        removal
          ? `the gateway stops routing ${family} between its networks`
          : `the gateway starts to route ${family} between its networks, as far as pf.conf allows`,
      );
    });
}
