// The supervisor's hands on one host: its backends, and its calls to others.
import { Socket } from 'node:net';
import { rpc } from '../rpc.js';
import { backends } from './backends.js';
import { get } from './client.js';
import { startLoad } from './load.js';
import { serveRoot } from './root-server.js';

const loads = [];

rpc(new Socket({ fd: 3 }), {
  backend: backends(process.argv[2]),
  get,
  serveRoot,
  startLoad: async (...args) => loads.push(await startLoad(...args)) - 1,
  stopLoad: (id) => loads[id].stop(),
});
