// ifconfig(8). Its words act in order, and the address is set last.
import { defaultLength, parsePrefix } from './address.js';
import { Failure, unmodelled } from './failure.js';
import { show } from './ifconfig-show.js';
import { badValue, number, WORDS } from './ifconfig-words.js';
import { CLONERS } from './interface.js';

export function ifconfig(call, [first = '-a', ...rest]) {
  const { kernel, out } = call;
  if (/^-[aA]+$/.test(first))
    return out(...kernel.list().map((link) => show(link, { aliases: first.includes('A'), family: rest[0] })));
  if (first === '-C') return out(CLONERS.join(' '));
  if (first === '-g') return group(call, rest);
  if (first === '-M') {
    const port = kernel.list().find(({ kind, lladdr }) => kind === 'igc' && lladdr === rest[0]);
    return port && out(port.name);
  }
  if (first.startsWith('-')) throw unmodelled('ifconfig', first);

  const family = ['inet', 'inet6'].includes(rest[0]) ? rest.shift() : undefined;
  if (rest.length > 0) return configure(call, first, family ?? 'inet', rest);
  const links = kernel.list().filter(({ name, groups }) => name === first || groups.includes(first));
  if (links.length === 0) throw new Failure(`${first}: no such interface`);
  out(...links.map((link) => show(link, { aliases: link.name === first, family })));
}

function group(call, [name, word, amount = '1']) {
  const { kernel } = call;
  if (name !== 'carp' && !kernel.list().some(({ groups }) => groups.includes(name)))
    throw new Failure(`ifconfig: ${name}: SIOCGIFGATTR: No such file or directory`);
  const before = kernel.demotion(name);
  if (!word) return call.out(`${name}: carp demote count ${before}`);

  const sign = { carpdemote: 1, '-carpdemote': -1 }[word];
  if (!sign) throw unmodelled('ifconfig', `-g ${name} ${word}`);
  const change = sign * number(amount, 0, 128, `${name}: invalid carp demotion`);
  call.needRoot(`ifconfig: ${name}: SIOCSIFGATTR`);
  if (before + change < 0 || before + change > 255)
    throw new Failure(`ifconfig: ${name}: SIOCSIFGATTR: Invalid argument`);
  kernel.ownDemotion[name] = (kernel.ownDemotion[name] ?? 0) + change;
  if (before === 0 && change > 0) for (const carp of kernel.carps()) carp.advertise();
}

async function configure(call, name, family, words) {
  const { kernel } = call;
  call.needRoot(`ifconfig: ${name}`);
  const cloned = /\d$/.test(name) && name !== 'lo0' && CLONERS.includes(name.replace(/\d+$/, ''));
  let link = kernel.interfaces.get(name);
  if (words[0] === 'destroy') {
    if (link && cloned) return link.destroy();
    throw new Failure(
      `ifconfig: ${name}: SIOCIFDESTROY: ${cloned ? 'Device not configured' : 'Invalid argument'}`,
    );
  }
  if (words[0] === 'create') {
    if (link || !cloned)
      throw new Failure(`ifconfig: ${name}: SIOCIFCREATE: ${link ? 'File exists' : 'Invalid argument'}`);
    words.shift();
  }
  if (!link && !cloned) throw new Failure(`ifconfig: ${name}: SIOCGIFFLAGS: Device not configured`);
  link ??= kernel.create(name);

  const request = { link, family, mode: 'replace' };
  while (words.length > 0) {
    const word = words.shift();
    const action = Object.hasOwn(WORDS, word) ? WORDS[word] : undefined;
    if (action?.length === 2 && words.length === 0)
      throw new Failure(`ifconfig: '${word}' requires argument`);
    if (action) await action(request, action.length === 2 ? words.shift() : undefined);
    else if (request.prefix || !(request.prefix = parsePrefix(word, family))) throw badValue(word);
  }
  setAddress(request);
}

function setAddress({ link, family, mode, prefix, length }) {
  const own = link.addresses.filter((each) => each.family === family);
  if (mode === 'delete') {
    const doomed = prefix ? own.find(({ address }) => address === prefix.address) : own[0];
    if (!doomed) throw new Failure("ifconfig: SIOCDIFADDR: Can't assign requested address");
    return link.removeAddress(doomed);
  }
  if (!prefix) return;
  if (link.carp && !link.parent) throw new Failure('ifconfig: SIOCAIFADDR: Invalid argument');
  if (mode === 'replace' && family === 'inet' && own[0]) link.removeAddress(own[0]);
  link.addAddress({ ...prefix, length: length ?? prefix.length ?? defaultLength(prefix) });
  if (mode !== 'replace' && family === 'inet' && link.kind === 'igc')
    link.kernel.carpWire.announceAlias(link, prefix.address);
}
