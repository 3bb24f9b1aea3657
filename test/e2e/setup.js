// The tests run the built command, also when vitest is started by hand.
export { buildIfStale as setup } from '../../scripts/prepare.js';
