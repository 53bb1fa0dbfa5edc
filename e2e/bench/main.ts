import { requireCommands } from '../../scripts/system.js';
import { Bench } from './bench.ts';
import { parseCall } from './options.ts';
import { hardware, isMissed, type Row, tableOf } from './report.ts';

const { scenarios, options } = parseCall();
requireCommands('javac', 'mvn', 'kcat');

const bench = await Bench.open(options);
const rows: Row[] = [];
const failures: string[] = [];

for (const [name, scenario] of scenarios) {
  console.error(`\n${name}`);
  try {
    const found = await scenario(bench);
    rows.push(...found);
    console.error(`\n${tableOf(found)}`);
  } catch (error) {
    console.error(error);
    failures.push(name);
  }
}
await bench.close();

console.log(`\n${tableOf(rows)}\n\n${hardware()} Medians of ${options.runs}, at scale ${options.scale}.`);
if (failures.length > 0) console.log(`Failed, and so not in the table: ${failures.join(', ')}.`);
process.exitCode = failures.length > 0 || rows.some(isMissed) ? 1 : 0;
