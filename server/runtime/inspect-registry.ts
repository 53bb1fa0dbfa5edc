import type { ReadSettings } from '../../shared/read-settings.ts';
import type { Log } from '../base/log.ts';
import { sampleOfSource } from '../detect/detect.ts';
import { Formulas } from '../model/formulas.ts';
import { type Plan, sinkTopicsOf } from '../model/plan.ts';
import { createReader } from '../read/reader.ts';
import { RegistryClient } from '../read/registry/client.ts';
import { identityOf, SchemaIds } from '../read/registry/schema-ids.ts';

/** The topics that get readings' keys, or their values, as they came. */
function topicsWith(part: 'key' | 'value', plan: Plan): string[] {
  const names = plan.shown.outputs.flatMap(({ name, takes, shaped }) =>
    takes.some((taken) => plan.rule.bands.includes(taken)) && (part === 'key' || !shaped) ? name : [],
  );
  return sinkTopicsOf({ ...plan, outputs: Object.fromEntries(names.map((name) => [name, plan.outputs[name]!])) });
}

/** Only a warning, since the pipeline may be past that record. */
export async function inspectSchemas(plan: Plan, read: ReadSettings, warn: Log['warn']): Promise<undefined> {
  const sample = await sampleOfSource(plan);
  await (await createReader(new Formulas(plan).forReader(read))).read(sample);
  if (sample.unusableSchema) warn(`${sample.unusableSchema.why}. The pipeline stops at each record that has it.`);
}

/** Kafka Connect reads a record only if its schema is registered under the subject of the topic that it is in. */
export async function inspectSubjects(plan: Plan, warn: Log['warn']): Promise<void> {
  const client = new RegistryClient(plan.read.registry);
  const sample = await sampleOfSource(plan);
  for (const part of ['value', 'key'] as const) {
    const own = `${sample.topic}-${part}`;
    const wanted = topicsWith(part, plan).map((topic) => `${topic}-${part}`);
    const names = new Set(new SchemaIds(part).allIn(sample).map((id) => identityOf(id).name));
    // A key that is a long integer may only look as if it named a schema.
    if (wanted.length === 0 || names.size === 0 || (part === 'key' && !(await client.hasSubject(own)))) continue;
    for (const name of names) {
      const lacking = await client.subjectsWithout(name, own, wanted);
      if (lacking.length > 0)
        warn(`For Kafka Connect to read the outputs, register schema ${name} under ${lacking.join(' and ')}.`);
    }
  }
}
