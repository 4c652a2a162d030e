import { defineConfig, type OxlintOverride } from 'oxlint';

/** What any part may use: general helpers, A2A's data types and the owner API's table. */
const BASE = ['shared', 'a2a/model', 'contract'];

/** Each folder of src/, and the others that it may import. */
const MAY_IMPORT: Record<string, string[]> = {
  shared: [],
  sqlite: ['shared'],
  contract: ['shared', 'a2a/model'],
  a2a: BASE,
  tunnel: BASE,
  inbox: ['a2a', 'tunnel', 'sqlite', ...BASE],
  service: ['inbox', 'a2a', 'tunnel', 'sqlite', ...BASE],
  relay: ['a2a', 'tunnel', 'sqlite', ...BASE],
  cli: ['service', 'relay', ...BASE],
  main: ['service', ...BASE],
  preload: BASE,
  renderer: BASE,
};

/** The folders of src/inbox/. Each may import only those in the rows above its own. */
const INBOX_ORDER = [
  ['core', 'screening'],
  ['directory', 'files'],
  ['tasks'],
  ['labels', 'local-requests'],
  [
    'agent-deletion',
    'backup',
    'contacts',
    'decisions',
    'devices',
    'local-agents',
    'out-of-office',
    'outbox',
    'reminders',
    'search',
    'triage',
    'webhooks',
  ],
  ['introductions', 'replication', 'rules', 'saved-searches'],
];

interface Ban {
  regex: string;
  message: string;
  allowTypeImports?: boolean;
  importNames?: string[];
}

const NO_ELECTRON = { regex: '^electron($|[-/])', message: 'Only main and preload use Electron.' };
const NO_NATS = {
  regex: '^@nats-io/',
  message: 'Only the relay uses NATS; the desktop app does not ship it.',
};
const NO_FASTIFY = { regex: '^fastify($|/)', message: 'The inbox knows no transport.' };
const NO_NODE = { regex: '^node:', message: 'The window is sandboxed and has no Node.' };
const NO_A2A_SERVER = {
  regex: '^(\\.\\./)+a2a/server/',
  allowTypeImports: true,
  message: 'The inbox takes types, schemas and wire shapes from a2a, never its server.',
};
const NO_RAW_IPC = {
  regex: '^electron$',
  importNames: ['ipcMain'],
  message: 'IPC goes through bridge.ts, which checks the sender.',
};

const ALSO_BANNED: Record<string, Ban[]> = {
  shared: [NO_ELECTRON, NO_NATS, NO_FASTIFY],
  sqlite: [NO_ELECTRON, NO_NATS, NO_FASTIFY],
  contract: [NO_ELECTRON, NO_NATS, NO_FASTIFY],
  a2a: [NO_ELECTRON, NO_NATS],
  tunnel: [NO_ELECTRON, NO_NATS],
  inbox: [NO_ELECTRON, NO_NATS, NO_FASTIFY, NO_A2A_SERVER],
  service: [NO_ELECTRON, NO_NATS],
  relay: [NO_ELECTRON],
  cli: [NO_ELECTRON, NO_NATS],
  main: [NO_NATS, NO_RAW_IPC],
  preload: [NO_NODE],
  renderer: [NO_ELECTRON, NO_NODE],
};

const DEPTHS = [0, 1, 2, 3, 4];

/** `depth` counts the folders between the importing file and its layer's folder. */
function layerBans(layer: string, depth: number): Ban[] {
  const allowed = MAY_IMPORT[layer] ?? [];
  const others = Object.keys(MAY_IMPORT)
    .filter((other) => other !== layer && !allowed.includes(other))
    .flatMap((other) =>
      other === 'a2a' && allowed.includes('a2a/model')
        ? ['a2a/(codecs|server|client)/', 'a2a/[^/]+$']
        : `${other}/`,
    );
  const outward = {
    regex: `^(\\.\\./){${depth + 1}}(${others.join('|')})`,
    message: `${layer} may import only: ${allowed.join(', ') || 'itself'}.`,
  };
  return [outward, ...(ALSO_BANNED[layer] ?? [])];
}

/** One rule for each depth, since an import's `../` means another folder at each. */
function restrict(folder: string, bansAt: (depth: number) => Ban[]): OxlintOverride[] {
  return DEPTHS.map((depth) => ({
    files: [`src/${folder}/${'*/'.repeat(depth)}*.{ts,tsx}`],
    rules: { 'no-restricted-imports': ['error', { patterns: bansAt(depth) }] },
  }));
}

function inboxOrder(folders: string[], row: number): OxlintOverride[] {
  const later = INBOX_ORDER.slice(row).flat();
  const message = `This folder may import only these of the inbox's: ${INBOX_ORDER.slice(0, row).flat().join(', ') || 'none'}.`;
  return folders.flatMap((folder) =>
    restrict(`inbox/${folder}`, (depth) => [
      ...layerBans('inbox', depth + 1),
      { regex: `^(\\.\\./){${depth + 1}}((${later.join('|')})/|[^/]+$)`, message },
    ]),
  );
}

export default defineConfig({
  plugins: ['typescript', 'unicorn', 'oxc', 'import', 'react'],
  options: { typeAware: true },
  categories: { correctness: 'error' },
  rules: {
    eqeqeq: ['error', 'always', { null: 'ignore' }],
    'prefer-const': ['error', { ignoreReadBeforeAssign: true }],
    'no-unused-vars': [
      'error',
      { ignoreRestSiblings: true, argsIgnorePattern: '^_', varsIgnorePattern: '^_' },
    ],
    // Stripping control characters from senders' text is deliberate.
    'no-control-regex': 'off',
    'import/no-cycle': 'error',
    'import/no-duplicates': 'error',
    'react/rules-of-hooks': 'error',
    'react/no-danger': 'error',
    'typescript/no-explicit-any': 'error',
    'typescript/no-misused-promises': ['error', { checksVoidReturn: { attributes: false } }],
    // `() => void x` is how a callback here says that it returns nothing.
    'typescript/no-meaningless-void-operator': 'off',
    'typescript/only-throw-error': 'error',
    'typescript/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
    // Interfaces here describe objects of closures, which have no `this` to lose.
    'typescript/unbound-method': 'off',
    'unicorn/prefer-node-protocol': 'error',
  },
  overrides: [
    {
      files: ['src/**'],
      rules: {
        'typescript/explicit-function-return-type': ['error', { allowExpressions: true }],
        'typescript/no-unsafe-call': 'error',
        'typescript/no-unsafe-member-access': 'error',
      },
    },
    {
      files: ['test/**', 'bench/**'],
      rules: { 'typescript/no-explicit-any': 'off', 'typescript/require-array-sort-compare': 'off' },
    },
    ...Object.keys(MAY_IMPORT).flatMap((layer) => restrict(layer, (depth) => layerBans(layer, depth))),
    // A later rule for a file replaces an earlier one, so these two repeat their layer's bans.
    ...INBOX_ORDER.flatMap(inboxOrder),
    ...restrict('a2a/model', (depth) => [
      ...layerBans('a2a', depth + 1),
      {
        regex: `^(\\.\\./){${depth + 1}}(?:[^.]|\\.\\./contract/)`,
        message: "A2A's model may import only shared.",
      },
    ]),
  ],
});
