import { defineConfig } from 'rolldown';

/** Needed at every start, where finding and loading their hundreds of files would take longer than all else. */
const BUNDLED =
  /^(birpc|commander|express|express-rate-limit|helmet|kafkajs|socket\.io|write-file-atomic|yaml|zod)(\/|$)/;
/** Accelerators that the WebSocket library uses if they are installed. */
const OPTIONAL = /^(bufferutil|utf-8-validate)$/;

const isPackage = (id) => !id.startsWith('.') && !id.startsWith('/') && !/^\w:\\/.test(id);

/** Every chunk lies two folders below `dist`, so that paths from `import.meta.url` are the same in all. */
const bundle = (folder, input) => ({
  input,
  platform: 'node',
  external: (id, importer) =>
    OPTIONAL.test(id) || (isPackage(id) && !importer?.includes('node_modules') && !BUNDLED.test(id)),
  output: { dir: 'dist/server', chunkFileNames: `${folder}/[name]-[hash].js` },
});

// One bundle for each kind of thread, so that none loads what only another needs.
export default defineConfig([
  bundle('cli', { 'cli/main': 'server/commands/main.ts', index: 'server/index.ts' }),
  bundle('runtime', { 'runtime/worker-thread': 'server/runtime/worker-thread.ts' }),
  bundle('split', { 'split/thread-main': 'server/commands/split/thread-main.ts' }),
  bundle('window', {
    'window/thread-main': 'server/window/thread-main.ts',
    'window/filler-main': 'server/window/filler-main.ts',
  }),
]);
