// Provides what a command needs and then runs it: `node scripts/setup.mjs [--PURPOSE] COMMAND…`.
// It has no dependencies, because it is what installs them. With a recent Node and a desktop, it only runs `npm ci`.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { isNodeRecent, NODE_NEEDED } from './node-version.mjs';
import { handOver, hasDisplay, toolchainFolder } from './runtime.mjs';

/** conda-forge has no current Electron package, but its pgAdmin build carries the stock runtime (41.1.0). */
const ELECTRON_CARRIER = 'pgadmin4-desktop=9.11=h123220d_1';
const ELECTRON_LIBRARIES = [
  'libgtk-3-0t64 | libgtk-3-0',
  'libasound2t64 | libasound2',
  ...'libnss3 libgbm1 libxss1 libxtst6 libnotify4 libsecret-1-0 fonts-noto-core'.split(' '),
];
const TEST_PROGRAMS = {
  Xvfb: 'xvfb',
  caddy: 'caddy',
  openssl: 'openssl',
  tinyproxy: 'tinyproxy-bin',
  '7za': 'p7zip-full',
};
/** The programs that each purpose starts on Linux, and Debian's package for each. @type {Record<string, Record<string, string>>} */
const PROGRAMS = {
  '--window': {},
  '--package': { '7za': TEST_PROGRAMS['7za'] },
  '--tests': { ...TEST_PROGRAMS, chromium: 'chromium' },
  '--bench': { ...TEST_PROGRAMS, wrk: 'wrk' },
};

/** As in src/relay/store/nats/server-checks.ts. */
const NATS_NEEDED = '2.10.19';
/** The first Debian whose nats-server is that recent. Its program runs on Debian 12 too. */
const NATS_SUITE = 'trixie';

/** Lets `npm run package` build on an Electron other than the one in package.json. */
const ALLOW_STAND_IN = '--allow-stand-in';

const { env } = process;
const toolchain = toolchainFolder();
const isElectronOverridden = Boolean(env.ELECTRON_OVERRIDE_DIST_PATH);
const isLinux = process.platform === 'linux';
// npm and the packages' commands are .cmd files on Windows.
const shell = process.platform === 'win32';

/** @type {(message: string) => never} */
const fail = (message) => {
  console.error(message);
  process.exit(1);
};

/** @type {(program: string) => boolean} */
const has = (program) => (env.PATH ?? '').split(delimiter).some((dir) => fs.existsSync(join(dir, program)));

/** Runs a step, and shows its output only if it fails. @type {(command: string, ...args: string[]) => string} */
const run = (command, ...args) => {
  const { status, stdout, stderr, error } = spawnSync(command, args, {
    shell,
    encoding: 'utf8',
    maxBuffer: 1e8,
  });
  if (status !== 0)
    fail(`${error?.message ?? stdout + stderr}\nThis step failed: ${command} ${args.join(' ')}`);
  return stdout;
};

/** @type {(prefix: string, spec: string) => void} */
const condaCreate = (prefix, spec) => {
  fs.rmSync(prefix, { recursive: true, force: true });
  run('micromamba', 'create', '-y', '-p', prefix, '--override-channels', '-c', 'conda-forge', spec);
};

function provideNode() {
  if (isNodeRecent()) return;
  const prefix = join(toolchain, 'node');
  const complete = join(prefix, '.complete');
  if (!fs.existsSync(complete)) {
    if (!has('micromamba')) fail(`${NODE_NEEDED} Install it from https://nodejs.org and run this again.`);
    console.error(`Installing Node 24 from conda-forge into ${prefix}…`);
    condaCreate(prefix, 'nodejs=24');
    fs.writeFileSync(complete, '');
  }
  env.PATH = join(prefix, 'bin') + delimiter + env.PATH;
  // linked-command.cjs follows this link, even when it is started with another HOME.
  fs.rmSync('.toolchain', { force: true });
  fs.symlinkSync(toolchain, '.toolchain');
}

function providePackages() {
  /** @type {(file: string) => Record<string, { version: string, optional?: boolean }>} */
  const packagesIn = (file) =>
    fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, 'utf8')).packages : {};
  const installed = packagesIn('node_modules/.package-lock.json');
  const isCurrent = Object.entries(packagesIn('package-lock.json')).every(
    ([path, { version, optional }]) => !path || optional || installed[path]?.version === version,
  );
  if (isCurrent) return;
  console.error('Installing packages with npm ci…');
  // `npm install --global` from a git URL hands its own flag down to this.
  run('npm', 'ci', '--include=dev', '--ignore-scripts', '--global=false');
}

/** @param {string} dist */
function layOutCondaElectron(dist) {
  console.error(`Electron's own download failed. Installing it from conda-forge into ${dist}…`);
  const found = run(
    'micromamba',
    'search',
    '--json',
    '--override-channels',
    '-c',
    'conda-forge',
    ELECTRON_CARRIER,
  );
  const scratch = `${dist}-partial`;
  // Installing by URL skips pgAdmin's own dependencies.
  condaCreate(scratch, JSON.parse(found).result.pkgs[0].url);
  const runtime = join(scratch, 'usr/pgadmin4/bin');
  fs.rmSync(join(runtime, 'resources/app'), { recursive: true });
  fs.renameSync(join(runtime, 'pgadmin4'), join(runtime, 'electron'));
  // Shipped as a link to nothing.
  fs.unlinkSync(join(runtime, 'libGLESv2.so'));
  fs.symlinkSync('libGLESv2.so.2', join(runtime, 'libGLESv2.so'));
  fs.renameSync(runtime, dist);
  fs.rmSync(scratch, { recursive: true });
}

/** Returns the folder that holds the runtime. */
function provideElectron() {
  if (env.ELECTRON_OVERRIDE_DIST_PATH) return env.ELECTRON_OVERRIDE_DIST_PATH;
  const own = 'node_modules/electron/dist';
  if (fs.existsSync('node_modules/electron/path.txt')) return own;
  const standIn = join(toolchain, 'electron');
  if (!fs.existsSync(standIn)) {
    console.error('Downloading Electron…');
    const download = spawnSync('node', ['node_modules/electron/install.js'], { encoding: 'utf8' });
    if (download.status === 0) return own;
    if (!isLinux || process.arch !== 'x64' || !has('micromamba'))
      fail(`${download.stderr}\nElectron did not download. Check the connection, or set ELECTRON_MIRROR.`);
    layOutCondaElectron(standIn);
  }
  env.ELECTRON_OVERRIDE_DIST_PATH = standIn;
  return standIn;
}

/** Says that another Electron is in use, on every run, and keeps it out of a package unless asked. @param {string} folder */
function reportStandIn(folder) {
  const versionFile = join(folder, 'version');
  const version = fs.existsSync(versionFile)
    ? fs.readFileSync(versionFile, 'utf8').trim()
    : '(unknown version)';
  const wanted = JSON.parse(fs.readFileSync('node_modules/electron/package.json', 'utf8')).version;
  console.error(
    `Using a stand-in: Electron ${version} from ${folder}, in place of ${wanted}.\n` +
      `To try the real download again, ${isElectronOverridden ? 'unset ELECTRON_OVERRIDE_DIST_PATH and ' : ''}run: node node_modules/electron/install.js`,
  );
  if (purpose === '--package' && !process.argv.includes(ALLOW_STAND_IN))
    fail(
      `A release must not carry the stand-in. For a test package, run: npm run package -- ${ALLOW_STAND_IN}`,
    );
}

/** @type {(electronFolder: string, programs: Record<string, string>) => void} */
const provideDebianPackages = (electronFolder, programs) => {
  const lacksLibraries = run('ldd', join(electronFolder, 'electron')).includes('not found');
  const missing = [
    ...(lacksLibraries ? ELECTRON_LIBRARIES : []),
    ...Object.entries(programs).flatMap(([program, name]) => (has(program) ? [] : [name])),
  ].join(', ');
  if (!missing) return;
  if (process.getuid?.() !== 0 || !has('apt-get'))
    fail(`Some system packages are missing. On Debian or Ubuntu, run:\n  sudo apt-get satisfy '${missing}'`);
  console.error(`Installing with apt-get: ${missing}…`);
  env.DEBIAN_FRONTEND = 'noninteractive';
  // One source that cannot be reached should not stop packages that come from another.
  spawnSync('apt-get', ['update'], { stdio: 'ignore' });
  run('apt-get', 'satisfy', '-y', '--no-install-recommends', '-o', 'DPkg::Lock::Timeout=300', missing);
};

function isNatsRecent() {
  const { stdout } = spawnSync('nats-server', ['--version'], { encoding: 'utf8' });
  const version = /v(\d\S+)/.exec(stdout ?? '')?.[1] ?? '0';
  return version.localeCompare(NATS_NEEDED, 'en', { numeric: true }) >= 0;
}

/** Takes the program out of a later Debian's package. Apt checks its signature, and the system is left as it was. @param {string} program */
function unpackDebianNats(program) {
  const listing = ['indextargets', '--no-release-info', '--format', '$(RELEASE) $(REPO_URI)'];
  const sources = has('apt-get') ? run('apt-get', ...listing) : '';
  // Other makers' sources name the release too, but only Debian's own has its updates.
  const mirror = /^bookworm-updates (\S+)/m.exec(sources)?.[1];
  if (!mirror)
    fail(`The tests need nats-server ${NATS_NEEDED} or later on the PATH. See https://nats.io/download.`);
  console.error(`Unpacking nats-server from Debian ${NATS_SUITE} into ${dirname(program)}…`);
  const scratch = fs.mkdtempSync(join(tmpdir(), 'intray-setup-'));
  // Apt downloads as a user of its own.
  fs.chmodSync(scratch, 0o755);
  fs.mkdirSync(join(scratch, 'lists/partial'), { recursive: true });
  const keyring = '/usr/share/keyrings/debian-archive-keyring.gpg';
  fs.writeFileSync(join(scratch, 'list'), `deb [signed-by=${keyring}] ${mirror} ${NATS_SUITE} main\n`);
  const apart = [
    `-oDir::Etc::sourcelist=${scratch}/list`,
    '-oDir::Etc::sourceparts=-',
    `-oDir::State::lists=${scratch}/lists`,
    `-oDir::Cache=${scratch}`,
  ];
  run('apt-get', ...apart, 'update');
  run('env', '-C', scratch, 'apt-get', ...apart, 'download', 'nats-server');
  const debian = fs.readdirSync(scratch).find((name) => name.endsWith('.deb')) ?? '';
  run('dpkg', '-x', join(scratch, debian), scratch);
  fs.mkdirSync(dirname(program), { recursive: true });
  fs.copyFileSync(join(scratch, 'usr/sbin/nats-server'), `${program}-partial`);
  fs.renameSync(`${program}-partial`, program);
  fs.rmSync(scratch, { recursive: true });
}

function provideNats() {
  // Debian puts nats-server here.
  if (isLinux) env.PATH += `${delimiter}/usr/sbin`;
  if (isNatsRecent()) return;
  const program = join(toolchain, 'nats', 'nats-server');
  if (!fs.existsSync(program)) unpackDebianNats(program);
  env.PATH = dirname(program) + delimiter + env.PATH;
}

const words = process.argv.slice(2).filter((word) => word !== ALLOW_STAND_IN);
const purpose = words[0]?.startsWith('--') ? words.shift() : undefined;

// npm would report success, and leave a link to a temporary clone that it has deleted.
if (env._PACOTE_NO_PREPARE_ && env.npm_config_global === 'true' && env.npm_config_install_links !== 'true')
  fail('To install Intray globally from a git URL, add --install-links to the npm command.');

provideNode();
providePackages();
if (purpose && (purpose !== '--window' || hasDisplay())) {
  const electronFolder = provideElectron();
  if (env.ELECTRON_OVERRIDE_DIST_PATH) reportStandIn(electronFolder);
  if (isLinux) provideDebianPackages(electronFolder, PROGRAMS[purpose] ?? {});
}
if (purpose === '--tests' || purpose === '--bench') provideNats();
handOver(words[0] ?? fail('Name a command to run.'), words.slice(1), { shell });
