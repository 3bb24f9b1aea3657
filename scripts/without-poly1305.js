// ssh2 starts this WebAssembly before every login, though we never choose its cipher: see docs/performance.md.
export const withoutPoly1305 = {
  name: 'without-poly1305',
  setup: (bundler) =>
    bundler.onLoad({ filter: /ssh2\/.*\/poly1305\.js$/ }, () => ({
      contents: 'module.exports = () => ({ _malloc() {}, cwrap() {} });',
    })),
};
