import { Batch } from '../model/batch.ts';
import { Computer } from '../model/compute.ts';
import { Formulas } from '../model/formulas.ts';
import { KeyTable } from '../model/key-table.ts';
import { CompiledRule, route } from '../model/route.ts';
import { createReader } from '../read/reader.ts';
import { checkPipeline } from '../runtime/plan/check.ts';
import { planOf } from '../runtime/plan/resolve.ts';
import { Outputs } from './outputs.ts';
import { openProcessor } from './process.ts';

/** Reads, routes and emits messages as a worker does. The records come back as `OUTPUT> text`. */
export async function emitted(settings, messages: (string | Buffer)[], folder = '/') {
  const read = { format: 'csv', key: 1, time: 2, value: 3 };
  const config = checkPipeline(
    { name: 'p', source: { file: 'in' }, read, rule: { threshold: 30 }, ...settings },
    folder,
  );
  const batch = new Batch();
  for (const [position, message] of messages.entries()) {
    const start = batch.data.size;
    batch.data.writeBytes(Buffer.from(message));
    batch.messages.add(start, batch.data.size, position, Number.NaN);
  }
  const computer = new Computer(new Formulas(config));
  const reader = computer.around(await createReader(computer.formulas.forReader(config.read)));
  await reader.read(batch);
  computer.run(batch, computer.newState());
  const rule = new CompiledRule(config.rule, new KeyTable());
  rule.identify(batch);
  route(batch, rule);

  const plan = planOf(config);
  const warnings: string[] = [];
  const processed = (await openProcessor(plan, reader, ({ code }) => warnings.push(code)))?.run(batch, rule);
  const { length, output, start, end } = new Outputs(plan, reader).emit(batch, processed);
  const names = Object.keys(config.outputs);
  const texts = Array.from({ length }, (_, record) => batch.data.bytes.toString('utf8', start[record], end[record]));
  return { batch, warnings, texts, lines: texts.map((text, record) => `${names[output[record]]}> ${text}`) };
}
