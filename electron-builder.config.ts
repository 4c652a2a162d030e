import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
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

export default {
  appId: 'org.intray.app',
  artifactName: '${name}-${version}-${os}-${arch}.${ext}',
  directories: { output: 'dist', buildResources: 'resources' },
  ...(standIn && {
    electronDist: standIn,
    electronVersion: readFileSync(join(standIn, 'version'), 'utf8').trim(),
  }),
  asarUnpack: ['**/*.node'],
  npmRebuild: false,
  electronLanguages: ['en', 'en-US'],
  electronFuses: {
    // The `intray` command and the MCP bridge run on the app's own binary, as VS Code's `code` does.
    runAsNode: true,
    enableNodeOptionsEnvironmentVariable: false,
    enableNodeCliInspectArguments: false,
    onlyLoadAppFromAsar: true,
    enableEmbeddedAsarIntegrityValidation: true,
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
  // The builder's default is --no-sandbox.
  appImage: { executableArgs: [] },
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
    extraResources: { from: 'resources/bin/intray.cmd', to: 'bin/intray.cmd' },
  },
} as Configuration;
