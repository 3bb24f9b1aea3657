import { modules } from '../engine/modules/index.ts';
import { serviceRunning } from '../openbsd/rcctl.ts';
import { bgpd } from './bgpd/index.ts';
import { carp } from './carp/index.ts';
import { dhcpd } from './dhcpd/index.ts';
import type { Feature } from './feature.ts';
import { httpd } from './httpd/index.ts';
import { netboot } from './netboot/index.ts';
import { network } from './network/index.ts';
import { ntpd } from './ntpd/index.ts';
import { pf } from './pf/index.ts';
import { relayd } from './relayd/index.ts';
import { tftpd } from './tftpd/index.ts';
import { unbound } from './unbound/index.ts';

/** Refusals, warnings and daemons are listed in this order. */
export const features: Feature<unknown>[] = [
  network,
  pf,
  carp,
  relayd,
  unbound,
  bgpd,
  ntpd,
  dhcpd,
  netboot,
  tftpd,
  httpd,
];

for (const feature of features) Object.assign(modules, feature.modules);

export const daemonFacts = features.flatMap((feature) =>
  feature.runsDaemon ? serviceRunning(feature.name) : [],
);

export const featureFiles = features.flatMap(({ files }) => files ?? []);
