// The `lab` command on the operator's host.
import { connect } from 'node:net';
import { LAB } from '../layout.js';
import { rpc } from '../rpc.js';

const socket = connect(`${LAB}/control`);
try {
  process.stdout.write(await rpc(socket)('command', process.argv.slice(2)));
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
socket.end();
