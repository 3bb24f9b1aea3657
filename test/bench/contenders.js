// What is measured: a command for the operator's host, and the seconds of its output that are a wait for relayd.
import { CHECKOUT } from '../lab/harness.js';

const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);

export const tool = {
  name: 'tool',
  command: () => `node '${CHECKOUT}/bin/ocpgw-provision.js' apply --yes --json`,
  changed: (output) => JSON.parse(output).changed,
  waited: (output) =>
    sum(
      JSON.parse(output)
        .tasks.flatMap(({ steps = [] }) => steps)
        .filter(({ summary }) => summary === 'wait for relayd')
        .map(({ seconds }) => seconds),
    ),
};

const PLAY = `${CHECKOUT}/test/bench/ansible`;

export const ansible = {
  name: 'ansible',
  command: (gateways) =>
    `env LC_ALL=C.UTF-8 ANSIBLE_CONFIG='${PLAY}/ansible.cfg' ` +
    `ansible-playbook -i ${gateways}, -e @inventory.yaml '${PLAY}/gateway.yaml'`,
  waited: () => 0,
};

export const pyinfra = {
  name: 'pyinfra',
  command: (gateways) => `pyinfra -y --user admin ${gateways} '${CHECKOUT}/test/bench/pyinfra/deploy.py'`,
  waited: () => 0,
};

/** The least that any Node program which logs in could take. */
export const FLOOR = "sh -c 'node -e 0 && ssh admin@gw1 true'";
