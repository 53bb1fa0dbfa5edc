// Compiling a registry's schemas into codecs.

import { messageOf } from '../../base/errors.ts';
import type { Batch } from '../../model/batch.ts';
import type { RegistryClient } from './client.ts';
import type { Codec, Decoding, RolePaths, Schema } from './codec.ts';
import { identityOf, type Part, type SchemaId } from './schema-ids.ts';

/** A schema that is unknown now may be registered, or reach a replica, a moment later. */
const UNKNOWN_FOR_MS = 5000;
const MAX_UNKNOWN = 100_000;
const PARALLEL_LOOKUPS = 8;

async function compile(schema: Schema, paths: RolePaths, decoding: Decoding): Promise<Codec> {
  if (schema.missing && decoding === 'full') throw new Error(`it refers to ${schema.missing}, which is missing`);
  if (schema.type === 'AVRO') return (await import('./avro.ts')).avroCodec(schema, paths, decoding);
  if (schema.type === 'PROTOBUF') return (await import('./protobuf.ts')).protobufCodec(schema, paths, decoding);
  return { format: 'json', decode: (bytes, start, end) => JSON.parse(bytes.toString('utf8', start, end)) };
}

/** The codecs of one topic's keys or values, each fetched once. */
export class Codecs {
  private readonly known = new Map<SchemaId, Codec>();
  private readonly unknown = new Map<SchemaId, { until: number; why?: string }>();

  constructor(
    private readonly client: RegistryClient,
    private readonly part: Part,
    private readonly decoding: Decoding,
    private readonly paths: RolePaths = [],
  ) {}

  get(id: SchemaId | undefined): Codec | undefined {
    return id === undefined ? undefined : this.known.get(id);
  }

  whyNot(id: SchemaId): string {
    return this.unknown.get(id)?.why ?? `The registry has no schema ${identityOf(id).name}`;
  }

  /** For a message without a codec: marks the batch if the registry has its schema, which then cannot be compiled. */
  noteUnusable(batch: Batch, message: number, id: SchemaId | undefined): void {
    const why = id !== undefined && this.decoding === 'full' && this.unknown.get(id)?.why;
    if (why && message < (batch.unusableSchema?.message ?? Number.POSITIVE_INFINITY))
      batch.unusableSchema = { message, why };
  }

  /** Undefined if there is nothing to wait for. */
  lookUp(ids: SchemaId[], topic: string | undefined): Promise<void> | undefined {
    const wanted = ids.filter((id) => !this.known.has(id) && (this.unknown.get(id)?.until ?? 0) < Date.now());
    return wanted.length > 0 ? this.learnAll(wanted, topic && `${topic}-${this.part}`) : undefined;
  }

  private async learnAll(ids: SchemaId[], subject: string | undefined): Promise<void> {
    if (this.unknown.size > MAX_UNKNOWN) this.unknown.clear();
    for (let from = 0; from < ids.length; from += PARALLEL_LOOKUPS) {
      await Promise.all(ids.slice(from, from + PARALLEL_LOOKUPS).map((id) => this.learn(id, subject)));
    }
  }

  private async learn(id: SchemaId, subject: string | undefined): Promise<void> {
    const { name, messageIndexes } = identityOf(id);
    const schema = await this.client.schema(name, subject);
    let why: string | undefined;
    try {
      if (schema)
        return void this.known.set(id, await compile({ ...schema, messageIndexes }, this.paths, this.decoding));
    } catch (error) {
      why = `Schema ${name} of the registry cannot be used: ${messageOf(error)}`;
    }
    this.unknown.set(id, { until: Date.now() + UNKNOWN_FOR_MS, why });
  }
}
