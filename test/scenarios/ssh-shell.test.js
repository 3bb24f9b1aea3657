import { testShell } from '../ssh/shell.js';

testShell({ systemSsh: true });
