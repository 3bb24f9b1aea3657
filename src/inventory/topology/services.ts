import { contains } from '../../lib/address.ts';
import type { Cluster, Service } from '../schema.ts';
import { familyOf, membersBehind, narrow, present } from './hosts.ts';
import { poolName } from './names.ts';
import type { Check, Pool } from './types.ts';

/** `home` is the cluster on whose network the VIP lies, and `backing` the one whose nodes serve it, if any does. */
export function servicePool(service: Service, home: Cluster, backing?: Cluster): Pool {
  const { name, vip, protocol, port, targetPort, mode, allowFrom, publish, tls } = service;
  const { idleTimeout, sourceNat } = backing ?? home;
  const { range, range6 } = backing?.sync?.services ?? {};
  return {
    name: poolName(name, protocol),
    kind: 'service',
    cluster: backing?.name,
    address: vip,
    family: familyOf(vip),
    protocol,
    port,
    targetPort,
    members: backing
      ? membersBehind(vip, narrow(backing, service))
      : (service.backends ?? []).map((address) => ({ name: address, address, drained: false })),
    check: checkOf(service),
    mode,
    idleTimeout,
    sourceNat,
    allowFrom,
    internal: present(range, range6).some((one) => contains(one, vip)) && !publish,
    publish,
    tls: tls && {
      service: name,
      reencrypt: tls.backendCa !== undefined,
      websockets: tls.websockets,
      maxBodyMb: tls.maxBodyMb,
    },
  };
}

function checkOf({ check: { type, port, path, status }, targetPort }: Service): Check {
  if (type === 'icmp') return { type, port: targetPort };
  return { type, port: port ?? targetPort, ...(type.startsWith('http') ? { path, status } : {}) };
}
