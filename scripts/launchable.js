// ssh2 starts this WebAssembly before every login, though we never choose its cipher: see docs/performance.md.
const withoutPoly1305 = {
  name: 'without-poly1305',
  setup: (bundler) =>
    bundler.onLoad({ filter: /ssh2\/.*\/poly1305\.js$/ }, () => ({
      contents: 'module.exports = () => ({ _malloc() {}, cwrap() {} });',
    })),
};

/** esbuild's options for a bundle that bin/ocpgw-provision.js can run, which it does as one function. */
export const launchable = (...plugins) => ({
  plugins: [withoutPoly1305, ...plugins],
  banner: { js: '(function (require, __filename, __dirname) {' },
  footer: { js: '})' },
});
