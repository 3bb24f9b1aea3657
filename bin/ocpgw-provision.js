#!/usr/bin/env node
// CommonJS, as Node starts that sooner than an ES module.
require('./load.js')('./main.js');
