import { pathToFileURL } from 'node:url';
import { isMap, isNode, isScalar } from 'yaml';
import { asset } from '../lib/assets.ts';
import { isMapping, type Path, valueAt } from './finding.ts';
import { inventorySchema, nodeSchema } from './schema.ts';
import { toDocument } from './splice.ts';

const KEY_ORDER = [
  ...['version', 'name', 'host', 'user', 'port', 'interface', 'baseDomain', 'network', 'network6'],
  ...['subnets', 'loadBalancer', 'apiVip', 'apiVip6', 'ingressVip', 'ingressVip6', 'bootstrap'],
  ...['bootstrap6', 'ironic', 'password', 'syncInterface', 'routerVip'],
  ...Object.keys(nodeSchema.shape),
  ...Object.keys(inventorySchema.shape),
];

const COMMENTS: [Path, string][] = [
  [['gateways', 0, 'host'], 'an address, a host name or an ssh_config alias'],
  [['gateways', 0, 'user'], 'anyone but root goes through doas'],
  [['gateways', 0, 'address'], 'its own address on the cluster network'],
  [['carp', 'password'], 'keep that file out of version control'],
  [['carp', 'routerVip'], "the nodes' default route and resolver"],
  [['clusters', 0, 'loadBalancer'], 'the gateway serves only the names'],
  [['clusters', 0, 'ironic'], '6385 and 5050 on the API VIP, for provisioning'],
  [['clusters', 0, 'apiVip'], 'api and api-int'],
  [['clusters', 0, 'ingressVip'], '*.apps'],
  [['clusters', 0, 'bootstrap'], 'until "ocpgw-provision bootstrap remove"'],
];

/** The keys of the data in their usual order, with the checked inventory's spelling of each value. */
export function spelled(data: unknown, checked: unknown): unknown {
  if (Array.isArray(data)) return data.map((item, index) => spelled(item, valueAt(checked, [index])));
  if (!isMapping(data)) return checked;
  const rank = (key: string) => (KEY_ORDER.includes(key) ? KEY_ORDER.indexOf(key) : KEY_ORDER.length);
  const keys = Object.keys(data).filter((key) => data[key] !== undefined);
  keys.sort((a, b) => rank(a) - rank(b));
  return Object.fromEntries(keys.map((key) => [key, spelled(data[key], valueAt(checked, [key]))]));
}

/** The text of a new inventory. It says what the data says, and leaves the defaults out. */
export function formatInventory(data: unknown): string {
  const document = toDocument(spelled(data, inventorySchema.parse(data)));
  for (const path of [['gateways', 0], ['gateways', 1], ['carp']]) {
    const node = document.getIn(path);
    if (isMap(node)) node.flow = false;
  }
  for (const [path, comment] of COMMENTS) {
    const node = document.getIn(path, true);
    if (isNode(node)) node.comment = ` ${comment}`;
  }
  const gateways = isMap(document.contents) && document.contents.items[1]?.key;
  if (isScalar(gateways) && document.hasIn(['gateways', 1])) {
    gateways.commentBefore = ' The first gateway is the preferred master.';
  }
  return [
    `# yaml-language-server: $schema=${pathToFileURL(asset('inventory', 'schema.json')).href}`,
    '# After a change, "ocpgw-provision plan" shows what it would do, and "apply" does it.',
    document.toString({ lineWidth: 0 }),
  ].join('\n');
}
