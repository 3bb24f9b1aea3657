import type { Problem } from '../lib/errors.ts';
import { type Fact, Facts } from './fact.ts';

export const system: Fact<{ name: string; release: string }> = {
  command: 'uname -sr',
  parse({ stdout }) {
    const [name = '', release = ''] = stdout.toString().trim().split(' ');
    return { name, release };
  },
};

const OLDEST_RELEASE = 7.6;

/** On any other system no other fact can be trusted, so this comes first and alone. */
export function checkSystem(gateway: string, facts: Facts): Problem[] {
  const { name, release } = facts.get(system);
  if (name === 'OpenBSD' && parseFloat(release) >= OLDEST_RELEASE) return [];
  return [
    {
      place: gateway,
      cause: `it runs ${`${name} ${release}`.trim() || 'an unknown system'}, and a gateway needs OpenBSD ${OLDEST_RELEASE} or later`,
      fix:
        name === 'OpenBSD'
          ? 'upgrade it with sysupgrade(8), one release at a time'
          : `check the "host" of ${gateway} in the inventory`,
    },
  ];
}
