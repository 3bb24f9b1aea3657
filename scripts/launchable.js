// Every login would load these parts of node-ssh and ssh2, which we never use: see docs/performance.md.
const UNUSED = [
  [/ssh2\/.*\/poly1305\.js$/, '() => ({ _malloc() {}, cwrap() {} })'],
  [/ssh2\/lib\/(http-agents|keygen|server)\.js$/, '{}'],
  [/node_modules\/make-dir\//, '{}'],
];

const withoutUnused = {
  name: 'without-unused',
  setup(bundler) {
    for (const [filter, stub] of UNUSED)
      bundler.onLoad({ filter }, () => ({ contents: `module.exports = ${stub};` }));
  },
};

/** esbuild's options for a bundle that bin/ocpgw-provision.js can run, which it does as one function. */
export const launchable = (...plugins) => ({
  plugins: [withoutUnused, ...plugins],
  banner: { js: '(function (require, __dirname) {' },
  footer: { js: '})' },
});
