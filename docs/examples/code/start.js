// The stocks program, started by a program of its own and with no Kafka: node docs/examples/code/start.js
import { start } from 'sidestream';

const pipeline = await start({
  name: 'stocks-program',
  source: { generator: 'stocks', count: 100 },
  rule: { threshold: 50, equal: 'high' },
  process: new URL('./stocks.ts', import.meta.url),
  outputs: {
    all: { main: true, to: ['console'] },
    STOCK_LOW_PRICE: { to: [{ file: 'result1', mode: 'overwrite' }] },
    STOCK_HIGH_PRICE: { to: [{ file: 'result2', mode: 'overwrite' }] },
  },
});

await pipeline.done;
console.log(pipeline.status().totals);
