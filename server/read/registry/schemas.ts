// Compiling a registry's schemas into codecs.

import { messageOf } from '../../base/errors.ts';
import { type RegistryClient, unusableSchema } from './client.ts';
import type { Codec, RolePaths, Schema } from './codec.ts';
import { identityOf, type Part, type SchemaId } from './schema-ids.ts';

/** A schema that is unknown now may be registered, or reach a replica, a moment later. */
const UNKNOWN_FOR_MS = 5000;
const MAX_UNKNOWN = 100_000;
const PARALLEL_LOOKUPS = 8;

async function compile(schema: Schema, paths: RolePaths): Promise<Codec> {
  if (schema.type === 'AVRO') return (await import('./avro.ts')).avroCodec(schema, paths);
  if (schema.type === 'PROTOBUF') return (await import('./protobuf.ts')).protobufCodec(schema, paths);
  return { format: 'json', decode: (bytes, start, end) => JSON.parse(bytes.toString('utf8', start, end)) };
}

/** The codecs of one topic's keys or values, each fetched once. */
export class Codecs {
  private readonly known = new Map<SchemaId, Codec>();
  private readonly unknownUntil = new Map<SchemaId, number>();

  constructor(
    private readonly client: RegistryClient,
    private readonly part: Part,
    private readonly paths: RolePaths = [],
  ) {}

  get(id: SchemaId | undefined): Codec | undefined {
    return id === undefined ? undefined : this.known.get(id);
  }

  /** Undefined if there is nothing to wait for. */
  lookUp(ids: SchemaId[], topic: string | undefined): Promise<void> | undefined {
    const wanted = ids.filter((id) => !this.known.has(id) && (this.unknownUntil.get(id) ?? 0) < Date.now());
    return wanted.length > 0 ? this.learnAll(wanted, topic && `${topic}-${this.part}`) : undefined;
  }

  private async learnAll(ids: SchemaId[], subject: string | undefined): Promise<void> {
    if (this.unknownUntil.size > MAX_UNKNOWN) this.unknownUntil.clear();
    for (let from = 0; from < ids.length; from += PARALLEL_LOOKUPS) {
      await Promise.all(ids.slice(from, from + PARALLEL_LOOKUPS).map((id) => this.learn(id, subject)));
    }
  }

  private async learn(id: SchemaId, subject: string | undefined): Promise<void> {
    const { name, messageIndexes } = identityOf(id);
    const schema = await this.client.schema(name, subject);
    if (!schema) return void this.unknownUntil.set(id, Date.now() + UNKNOWN_FOR_MS);
    try {
      this.known.set(id, await compile({ ...schema, messageIndexes }, this.paths));
    } catch (error) {
      throw unusableSchema(name, messageOf(error));
    }
  }
}
