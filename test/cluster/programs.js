// Where the real API server and etcd are kept: outside the checkout, as they are over 500 MB.
import { homedir } from 'node:os';

export const PREFIX = `${process.env.XDG_CACHE_HOME || `${homedir()}/.cache`}/ocpgw-provision/kubernetes`;
export const API_SERVER = `${PREFIX}/bin/kube-apiserver`;
export const ETCD = `${PREFIX}/bin/etcd`;
