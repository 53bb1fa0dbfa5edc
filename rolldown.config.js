import { defineConfig } from 'rolldown';

/** Needed at every start, where finding and loading their hundreds of files would take longer than all else. */
const BUNDLED = /^(commander|express|express-rate-limit|helmet|kafkajs|socket\.io|write-file-atomic|yaml|zod)(\/|$)/;
/** Accelerators that the WebSocket library uses if they are installed. */
const OPTIONAL = /^(bufferutil|utf-8-validate)$/;

const isPackage = (id) => !id.startsWith('.') && !id.startsWith('/') && !/^\w:\\/.test(id);

/** Every chunk lies two folders below `dist`, as its sources do, so that paths from `import.meta.url` still hold. */
const bundle = (folder, entries, root = './server') => ({
  input: Object.fromEntries(entries.map((entry) => [entry, `${root}/${entry}.ts`])),
  platform: 'node',
  external: (id, importer) =>
    OPTIONAL.test(id) || (isPackage(id) && !importer?.includes('node_modules') && !BUNDLED.test(id)),
  output: { dir: 'dist/server', chunkFileNames: `${folder}/[name]-[hash].js` },
});

// One bundle for each kind of thread, so that none loads what only another needs.
export default defineConfig([
  bundle('cli', ['cli/main', 'index', 'local-kafka/broker']),
  bundle('pipeline', ['pipeline/worker-thread']),
  bundle('split', ['split/thread-main'], './server/cli'),
  bundle('window', ['window/thread-main']),
]);
