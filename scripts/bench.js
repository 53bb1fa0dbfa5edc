// npm run bench [-- SCENARIO... OPTIONS]
import { setUp } from './set-up.js';

await setUp();
const { createJiti } = await import('jiti');
await createJiti(import.meta.url, { fsCache: false }).import('../e2e/bench/main.ts');
