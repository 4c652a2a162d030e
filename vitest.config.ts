import { defineConfig } from 'vitest/config';
import { bundledText } from './cli.vite.config.ts';

/** The tests that start the Electron app. */
const DESKTOP = 'test/{window,desktop,package,e2e}/**/*.test.ts';

/** A test that wants a proxy starts its own. */
const NO_PROXIES = {
  https_proxy: '',
  HTTPS_PROXY: '',
  all_proxy: '',
  ALL_PROXY: '',
  no_proxy: '',
  NO_PROXY: '',
};

const shared = {
  globalSetup: 'test/support/global-setup.ts',
  testTimeout: 90_000,
  hookTimeout: 90_000,
  expect: { poll: { timeout: 30_000, interval: 25 } },
};

export default defineConfig({
  test: {
    // Tests spend a third of their time waiting, so three keep two cores busy.
    maxWorkers: 3,
    projects: [
      {
        plugins: [bundledText],
        test: {
          ...shared,
          name: 'node',
          env: NO_PROXIES,
          include: ['test/**/*.test.ts'],
          exclude: [DESKTOP],
        },
      },
      { plugins: [bundledText], test: { ...shared, name: 'desktop', include: [DESKTOP] } },
    ],
  },
});
