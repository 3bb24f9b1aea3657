// Installs everything that the checks and the tests need.
import { installDebian, installNpm, TEST_PACKAGES } from './packages.js';

installNpm();
installDebian(TEST_PACKAGES);
