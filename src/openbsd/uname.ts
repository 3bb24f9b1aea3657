import type { Fact } from './fact.ts';

export const system: Fact<{ name: string; release: string }> = {
  command: 'uname -sr',
  parse({ stdout }) {
    const [name = '', release = ''] = stdout.toString().trim().split(' ');
    return { name, release };
  },
};
