import { test } from 'vitest';
import { workInOffice } from '../network/work-in-office.ts';
import { launchApp } from '../support/electron.ts';
import { startOffice } from '../support/office.ts';

test.runIf(process.platform === 'linux')(
  "the app uses Chromium's proxy and the system's authorities",
  async () => {
    const office = await startOffice({ signIn: false });
    const unset = {
      https_proxy: '',
      HTTPS_PROXY: '',
      all_proxy: '',
      ALL_PROXY: '',
      no_proxy: '',
      NO_PROXY: '',
    };
    await using run = await launchApp({
      args: [`--proxy-server=https=${office.proxyHost}`],
      env: { ...unset, SSL_CERT_FILE: office.authority },
    });
    await workInOffice(office, run.call);
  },
);
