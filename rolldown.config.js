import { defineConfig } from 'rolldown';
import { notices } from './scripts/notices.js';

/** Needed at every start, where finding and loading their hundreds of files would take longer than all else. */
const BUNDLED =
  /^(birpc|commander|express|express-rate-limit|fastest-levenshtein|helmet|kafkajs|socket\.io|write-file-atomic|yaml|zod)(\/|$)/;
/** Accelerators that the WebSocket library uses if they are installed. */
const OPTIONAL = /^(bufferutil|utf-8-validate)$/;

/** In a branch that has not run yet, V8 takes the global `NaN` for any value, and boxes the number that it stands beside. */
const LOCAL_NAN = 'const NaN = 0 / 0;';

const isPackage = (id) => !id.startsWith('.') && !id.startsWith('/') && !/^\w:\\/.test(id);

/** Every chunk lies two folders below `dist`, so that paths from `import.meta.url` are the same in all. */
const bundle = (folder, input, groups = []) => ({
  input,
  platform: 'node',
  plugins: [notices(`${folder}/`)],
  external: (id, importer) =>
    OPTIONAL.test(id) || (isPackage(id) && !importer?.includes('node_modules') && !BUNDLED.test(id)),
  output: {
    dir: 'dist/server',
    chunkFileNames: `${folder}/[name]-[hash].js`,
    codeSplitting: { groups },
    postBanner: LOCAL_NAN,
  },
});

/** Each takes what its module imports and no earlier one has. Otherwise `split` would load some forty small files. */
const CLI_CHUNKS = [
  { name: 'errors', test: /server.base.errors\.ts$/ },
  { name: 'settings', test: /shared.(read|format)\.ts$/ },
  { name: 'flags', test: /commands.read-options\.ts$/ },
  { name: 'reading', test: /commands.split.run\.ts$/ },
].map((group, index, all) => ({ ...group, priority: all.length - index }));

// One bundle for each kind of thread, so that none loads what only another needs.
export default defineConfig([
  bundle('cli', { 'cli/main': 'server/commands/main.ts', index: 'server/index.ts' }, CLI_CHUNKS),
  bundle('runtime', { 'runtime/worker-thread': 'server/runtime/worker-thread.ts' }),
  bundle('split', { 'split/thread-main': 'server/commands/split/thread-main.ts' }),
  bundle('window', {
    'window/thread-main': 'server/window/thread-main.ts',
    'window/filler-main': 'server/window/filler-main.ts',
  }),
]);
