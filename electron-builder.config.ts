import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Configuration } from 'electron-builder';

// Set on a machine that cannot reach Electron's downloads, and so not the other packaging tools' either.
const standIn = process.env.ELECTRON_OVERRIDE_DIST_PATH;
if (existsSync('/usr/bin/7za')) process.env.ELECTRON_BUILDER_7ZIP_PATH ??= '/usr/bin/7za';

/** Whole for each platform: the builder reads a platform's list of exclusions alone as "everything else". */
const filesFor = (platform: string): string[] => [
  'out/**',
  'resources/{tray*,window}.png',
  'LICENSE',
  '!out/*/.sources',
  // Only a relay on several nodes uses these.
  '!node_modules/{@nats-io,tweetnacl}/**',
  // Only compiling SQLite uses these, and its package has a ready addon for each platform.
  '!node_modules/{node-addon-api,better-sqlite3/{deps,src}}/**',
  `!node_modules/better-sqlite3/prebuilds/!(${platform}-\${arch}).node`,
];

const WINDOWS_LAUNCHER = join('dist', 'launcher', 'intray.exe');

/** Every Windows has this compiler, and the .NET Framework that its program needs. */
function compileWindowsLauncher(): void {
  const compiler = join(process.env.SystemRoot ?? '', 'Microsoft.NET/Framework64/v4.0.30319/csc.exe');
  mkdirSync(dirname(WINDOWS_LAUNCHER), { recursive: true });
  execFileSync(compiler, ['/nologo', `/out:${WINDOWS_LAUNCHER}`, join('resources', 'bin', 'intray.cs')], {
    stdio: 'inherit',
  });
}

// A code-signing key must now stay in hardware, so Windows packages are signed by Azure's service.
const { AZURE_SIGNING_ENDPOINT, AZURE_SIGNING_ACCOUNT, AZURE_SIGNING_PROFILE, WINDOWS_PUBLISHER } =
  process.env;
const azureSignOptions = AZURE_SIGNING_ENDPOINT && {
  endpoint: AZURE_SIGNING_ENDPOINT,
  codeSigningAccountName: AZURE_SIGNING_ACCOUNT,
  certificateProfileName: AZURE_SIGNING_PROFILE,
  publisherName: WINDOWS_PUBLISHER,
};

export default {
  appId: 'org.intray.app',
  artifactName: '${name}-${version}-${os}-${arch}.${ext}',
  directories: { output: 'dist', buildResources: 'resources' },
  ...(standIn && {
    electronDist: standIn,
    electronVersion: readFileSync(join(standIn, 'version'), 'utf8').trim(),
  }),
  beforePack({ electronPlatformName }) {
    if (electronPlatformName === 'win32') compileWindowsLauncher();
  },
  asarUnpack: ['**/*.node'],
  npmRebuild: false,
  // Chromium's locales all stay: without its own, a system gets American dates and spelling.
  electronFuses: {
    // The `intray` command and the MCP bridge run on the app's own binary, as VS Code's `code` does. The cost is that
    // another local program can run its own script with any system permission that Intray was given.
    runAsNode: true,
    // Neither `NODE_OPTIONS` nor `--inspect` can put code into the app. This also ignores `NODE_EXTRA_CA_CERTS`.
    enableNodeOptionsEnvironmentVariable: false,
    enableNodeCliInspectArguments: false,
    // Only the shipped archive runs, and macOS and Windows check its hash.
    onlyLoadAppFromAsar: true,
    enableEmbeddedAsarIntegrityValidation: true,
    // The window is served from `intray://app/`, never from `file://`.
    grantFileProtocolExtraPrivileges: false,
    // The window has no cookies, and this would ask for the keychain at every first start.
    enableCookieEncryption: false,
    resetAdHocDarwinSignature: true,
  },
  // Makes the builder write the files that a feed needs. The app takes the feed's address from its settings.
  publish: { provider: 'generic', url: 'https://updates.invalid' },
  extraMetadata: { homepage: process.env.PACKAGE_HOMEPAGE ?? 'https://intray.invalid' },

  linux: {
    target: standIn ? ['tar.gz'] : ['AppImage', 'deb', 'tar.gz'],
    // Leaves the name `intray` to the command.
    executableName: 'intray-desktop',
    syncDesktopName: true,
    category: 'Network',
    maintainer: 'Intray contributors',
    files: filesFor('linux'),
    extraResources: { from: 'resources/bin/intray', to: 'bin/intray' },
  },
  appImage: {
    // The builder's default is --no-sandbox.
    executableArgs: [],
    // The updater renames a file whose name holds a version, and the command, MCP configs and autostart name this one.
    artifactName: '${name}-${os}-${arch}.${ext}',
  },
  mac: {
    // The updater reads the zip.
    target: ['dmg', 'zip'].map((target) => ({ target, arch: ['arm64', 'x64'] })),
    category: 'public.app-category.productivity',
    files: filesFor('darwin'),
    extraResources: { from: 'resources/bin/intray', to: 'bin/intray' },
  },
  win: {
    target: 'nsis',
    files: filesFor('win32'),
    extraResources: [
      { from: dirname(WINDOWS_LAUNCHER), to: 'bin' },
      { from: 'resources/bin/intray.paths', to: 'bin/intray.paths' },
    ],
    ...(azureSignOptions && { azureSignOptions }),
  },
} as Configuration;
