import type { RegistrySettings } from '../../../shared/read.ts';
import { messageOf, SidestreamError } from '../../base/errors.ts';
import { RegistryClient } from './client.ts';
import type { Codec, Schema } from './codec.ts';
import type { FactPaths } from './fact-cells.ts';

/** A schema that is unknown now may be registered, or reach a replica, a moment later. */
const UNKNOWN_FOR_MS = 5000;
const MAX_UNKNOWN = 100_000;
const PARALLEL_LOOKUPS = 8;

async function compile(schema: Schema, paths: FactPaths): Promise<Codec> {
  if (schema.type === 'AVRO') return (await import('./avro.ts')).avroCodec(schema, paths);
  if (schema.type === 'PROTOBUF') return (await import('./protobuf.ts')).protobufCodec(schema, paths);
  return { format: 'json', decode: (bytes, start, end) => JSON.parse(bytes.toString('utf8', start, end)) };
}

/** The codecs of a registry's schemas, each fetched once. */
export class Codecs {
  private readonly client: RegistryClient;
  private readonly known = new Map<number, Codec>();
  private readonly unknown = new Map<number, { why: string; until: number }>();

  constructor(
    settings: RegistrySettings | undefined,
    private readonly paths: FactPaths,
  ) {
    if (!settings) {
      const message = 'Avro and Protobuf records need their schema registry. Give --registry URL (read.registry.url).';
      throw new SidestreamError('usage', 'registry_needed', message);
    }
    this.client = new RegistryClient(settings);
  }

  get(id: number): Codec | undefined {
    return this.known.get(id);
  }

  whyNot(id: number): string | undefined {
    return this.unknown.get(id)?.why;
  }

  needsLookup(id: number): boolean {
    return !this.known.has(id) && (this.unknown.get(id)?.until ?? 0) < Date.now();
  }

  async lookUp(ids: number[]): Promise<void> {
    if (this.unknown.size > MAX_UNKNOWN) this.unknown.clear();
    for (let from = 0; from < ids.length; from += PARALLEL_LOOKUPS) {
      await Promise.all(ids.slice(from, from + PARALLEL_LOOKUPS).map((id) => this.learn(id)));
    }
  }

  private async learn(id: number): Promise<void> {
    const schema = await this.client.schema(id);
    let why = `The registry has no schema ${id}`;
    try {
      if (schema) this.known.set(id, await compile(schema, this.paths));
    } catch (error) {
      why = `Schema ${id} cannot be used: ${messageOf(error)}`;
    }
    if (!this.known.has(id)) this.unknown.set(id, { why, until: Date.now() + UNKNOWN_FOR_MS });
  }
}
