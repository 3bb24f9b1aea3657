// What the inventory only points at. No message here shows any of it.
import { createPrivateKey, type KeyObject, X509Certificate } from 'node:crypto';
import { existsSync } from 'node:fs';
import { type Problem, Refusal } from '../lib/errors.ts';
import type { Site } from './front-schema.ts';
import { besideInventory } from './read.ts';
import type { Carp, Inventory } from './schema.ts';
import { describeSource, readSecretVar } from './secret-vars.ts';
import { decode, MIB, readBytes } from './text.ts';
import { siteKeypair } from './topology/front.ts';
import { secretVars } from './vars.ts';

/** ifconfig silently cuts a longer one. */
const MAX_PASSWORD = 19;

function readText(path: string, what: string): string {
  const text = decode(readBytes(path, MIB, `put ${what} there, or correct the inventory`));
  return text.replaceAll('\r\n', '\n');
}

function carpPassword(source: Carp['password'], inventoryPath: string): string {
  const place = 'env' in source ? `$${source.env}` : besideInventory(inventoryPath, source.file);
  const password = 'env' in source ? process.env[source.env] : readText(place, 'the CARP password').trim();
  const refusal = (cause: string) =>
    new Refusal({
      place,
      cause: `the CARP password ${cause}`,
      fix: `set it to up to ${MAX_PASSWORD} letters and digits, such as the output of "openssl rand -hex 9"`,
    });
  if (password === undefined) throw refusal('is not set');
  if (password === '') throw refusal('is empty');
  if (password.length > MAX_PASSWORD)
    throw refusal(`is longer than the ${MAX_PASSWORD} characters that CARP keeps`);
  // netstart passes each line of hostname.if through the shell's eval.
  if (!/^[\w.,:+=@%/-]+$/.test(password)) {
    throw refusal('has a character that is unsafe in hostname.if; only _ . , : + = @ % / - are safe');
  }
  return password;
}

function certificates(path: string): X509Certificate[] {
  const blocks = readText(path, 'the certificate').match(
    /-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g,
  );
  try {
    if (blocks) return blocks.map((block) => new X509Certificate(block));
  } catch {
    // A damaged block gets the same advice as none.
  }
  throw new Refusal({
    place: path,
    cause: 'the file holds no readable certificate in PEM form',
    fix: 'convert a DER file with "openssl x509 -inform der -in FILE"',
  });
}

function privateKey(path: string): KeyObject {
  const text = readText(path, 'the private key');
  const refusal = (cause: string, fix: string) => new Refusal({ place: path, cause, fix });
  if (/^(-----BEGIN ENCRYPTED|Proc-Type: 4,ENCRYPTED)/m.test(text)) {
    throw refusal(
      'the key is encrypted, and relayd starts unattended',
      'decrypt it with "openssl pkey -in FILE"',
    );
  }
  let key: KeyObject;
  try {
    key = createPrivateKey(text);
  } catch {
    throw refusal('the file holds no readable private key in PEM form', "name the certificate's key");
  }
  if (key.asymmetricKeyType === 'rsa') return key;
  throw refusal(
    `the key is of type ${key.asymmetricKeyType}, and relayd before OpenBSD 8.0 takes only RSA`,
    'get a certificate for an RSA key',
  );
}

function unexpired(chain: X509Certificate[], path: string): void {
  if (chain.some(({ validTo }) => Date.parse(validTo) > Date.now())) return;
  throw new Refusal({
    place: path,
    cause: `the certificate expired on ${chain[0]!.validTo}`,
    fix: 'renew it',
  });
}

/** relayd chooses among the front address's certificates by their names, so a site would get another's. */
function covering(certificate: X509Certificate, hostnames: string[], path: string): void {
  const missing = hostnames.filter((name) => !certificate.checkHost(name.replace('*', 'any-name')));
  if (missing.length === 0) return;
  throw new Refusal({
    place: path,
    cause: `the certificate is not valid for ${missing.join(', ')}`,
    fix: "get one for all of the site's names, or move these to a site of their own",
  });
}

/** Written out afresh, so that a key kept in the same file never travels as part of a certificate. */
function pem(chain: X509Certificate[]): string {
  return chain.map((certificate) => certificate.toString()).join('');
}

function tlsFiles(
  name: string,
  tls: NonNullable<Site['tls']>,
  inventoryPath: string,
  hostnames: string[] = [],
): Record<string, string> {
  const certificatePath = besideInventory(inventoryPath, tls.certificate);
  const keyPath = besideInventory(inventoryPath, tls.key);
  const chain = certificates(certificatePath);
  const key = privateKey(keyPath);
  if (!chain[0]!.checkPrivateKey(key)) {
    throw new Refusal({
      place: keyPath,
      cause: `the key does not belong to the first certificate of ${certificatePath}`,
      fix: "name the matching key, and put the server's own certificate before its chain",
    });
  }
  unexpired(chain.slice(0, 1), certificatePath);
  covering(chain[0]!, hostnames, certificatePath);
  const files = {
    [`tls-${name}-certificate`]: pem(chain),
    [`tls-${name}-key`]: key.export({ type: 'pkcs8', format: 'pem' }).toString(),
  };
  if (tls.backendCa) {
    const path = besideInventory(inventoryPath, tls.backendCa);
    const authorities = certificates(path);
    unexpired(authorities, path);
    files[`tls-${name}-ca`] = pem(authorities);
  }
  return files;
}

/** `carp-password`, and for each TLS service and site `tls-NAME-key`, `tls-NAME-certificate` and perhaps `tls-NAME-ca`. */
export function readSecrets(
  { carp, services, front }: Inventory,
  inventoryPath: string,
): Record<string, string> {
  const secrets: Record<string, string> = {};
  const problems: Problem[] = [];
  const gather = (read: () => Record<string, string>): void => {
    try {
      Object.assign(secrets, read());
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      problems.push(...error.problems);
    }
  };
  if (carp) gather(() => ({ 'carp-password': carpPassword(carp.password, inventoryPath) }));
  for (const { name, tls } of services) if (tls) gather(() => tlsFiles(name, tls, inventoryPath));
  for (const { name, tls, hostnames } of front?.sites ?? [])
    if (tls) gather(() => tlsFiles(siteKeypair(name), tls, inventoryPath, hostnames));
  if (problems.length > 0) throw new Refusal(problems);
  return secrets;
}

/** For a machine that need not have them all: the inventory without the secrets that are not here, and where those should be. */
export function splitByPresence(inventory: Inventory, inventoryPath: string) {
  const absent: Record<string, string> = {};
  const isMissing = (file: string | undefined) => file && !existsSync(besideInventory(inventoryPath, file));
  const password = inventory.carp?.password;
  if (password && 'env' in password && !process.env[password.env])
    absent['carp-password'] = `$${password.env}`;
  if (password && 'file' in password && isMissing(password.file)) absent['carp-password'] = password.file;
  const hasFiles = (keypair: string, tls: Site['tls']) => {
    const missing = [tls?.certificate, tls?.key, tls?.backendCa].filter(isMissing).join(' and ');
    for (const part of missing ? ['certificate', 'key', 'ca'] : [])
      absent[`tls-${keypair}-${part}`] = missing;
    return !missing;
  };
  const services = inventory.services.filter(({ name, tls }) => hasFiles(name, tls));
  const front = inventory.front && {
    ...inventory.front,
    sites: inventory.front.sites.filter(({ name, tls }) => hasFiles(siteKeypair(name), tls)),
  };
  const carp = 'carp-password' in absent ? undefined : inventory.carp;
  return { present: { ...inventory, carp, services, front }, absent };
}

/** Refuses the secrets that are here and wrong, and names the others. It runs no variable's command. */
export function checkSecretsAtHand(inventory: Inventory, inventoryPath: string): string[] {
  const { present, absent } = splitByPresence(inventory, inventoryPath);
  readSecrets(present, inventoryPath);
  const sources = inventory.gateways.flatMap(({ name }) => secretVars(inventory, name));
  const absentVars = sources.flatMap(([name, source]) => {
    if ('command' in source) return [];
    const here =
      'env' in source ? process.env[source.env] : existsSync(besideInventory(inventoryPath, source.file));
    if (here) readSecretVar(name, source, inventoryPath);
    return here ? [] : describeSource(source);
  });
  return [...new Set([...Object.values(absent), ...absentVars])];
}
