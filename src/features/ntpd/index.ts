// The time, for the clusters' networks. A stock OpenBSD runs ntpd already, as a client.
import type { Feature } from '../feature.ts';
import { checkNtpd, ntpdFacts } from './checks.ts';
import { listeners, listensAt, NTPD_CONF, ntpdFiles, ownersNtpd, type OwnersNtpd } from './conf.ts';
import { timeAddresses, timeOpenings } from './opening.ts';
import { clock, clockFindings } from './status.ts';
import { clauses, verifyTime } from './verify.ts';

export const ntpd: Feature<OwnersNtpd> = {
  name: 'ntpd',
  runsDaemon: ({ ntp }) => ntp,
  files: ntpdFiles,
  factsFor: ({ ntp }) => (ntp ? ntpdFacts : []),
  survey: ownersNtpd,
  stock: { listensOn: [] },
  relies: (owner) => ({ ntpd: listeners(owner).length > 0 }),
  refusals: (context) => (context.topology.ntp ? checkNtpd(context) : []),
  openings: timeOpenings,
  variables({ topology }, owners) {
    const addresses = timeAddresses(topology);
    const listen = addresses.filter((address) => !listensAt(owners, address));
    return { ntpd: { enabled: topology.ntp, addresses, listen } };
  },
  traces: { role: 'ntpd', shared: [NTPD_CONF] },
  statusFacts: [clock],
  status: ({ facts }, { topology }) => (topology.ntp ? { clock: facts.get(clock) } : {}),
  describe: ({ clock }) => (clock ? [`Time: ${clock.summary}`] : []),
  findings: clockFindings,
  clauses,
  verify: verifyTime,
};
