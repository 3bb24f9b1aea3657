// A large pf.conf is checked as thoroughly as a small one.
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { pfExpansion } from '../../src/features/pf/expansion.ts';
import { scratch } from '../inventory/examples.ts';

const equipped = spawnSync('mksh', ['-c', 'whence original-awk']).status === 0;

test.skipIf(!equipped && !process.env.CI)(
  'a pf.conf too large for an argument list is expanded whole',
  () => {
    const path = scratch()('pf.conf');
    const rules = Array.from(
      { length: 10_000 },
      (_, n) => `block drop in inet from any to 198.18.${n >> 8}.${n & 255}`,
    );
    writeFileSync(path, `${rules.join('\n')}\n`);
    // These rules are already spelled as pfctl prints them. Only the markers are not.
    const commands = `awk() { original-awk "$@"; }; pfctl() { sed 's/^match /match all /'; }`;
    const script = `${commands}\n${pfExpansion.command.replaceAll('/etc/pf.conf', path)}`;
    const { status, stdout, stderr } = spawnSync('mksh', ['-c', script], { maxBuffer: Infinity });

    const expansion = pfExpansion.parse({ status, stdout, stderr: String(stderr) });
    expect(String(stderr)).toBe('');
    expect(expansion.rules.size).toBe(rules.length);
    expect(expansion.rules.get(`${path}:10000`)).toMatchObject([
      { action: 'block', to: { name: '198.18.39.15' } },
    ]);
  },
);
