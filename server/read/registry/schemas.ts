// Fetching schemas from a registry, and compiling them into codecs.

import { unescape as unescapeUrl } from 'node:querystring';
import { z } from 'zod';
import type { RegistrySettings } from '../../../shared/read-settings.ts';
import { messageOf, SidestreamError } from '../../base/errors.ts';
import type { Codec, RolePaths, Schema } from './codec.ts';

const TIMEOUT_MS = 10_000;
const MAX_REFERENCES = 1000;
/** The registry's own codes for a schema, a subject and a version that it does not have. */
const NOT_FOUND_CODES = [40401, 40402, 40403];

const replySchema = z.object({
  schema: z.string(),
  schemaType: z.enum(['AVRO', 'PROTOBUF', 'JSON']).nullish(),
  references: z.array(z.object({ subject: z.string(), version: z.int() })).nullish(),
});
type Reply = z.infer<typeof replySchema>;

/** The two read calls of a Confluent-compatible schema registry. */
class RegistryClient {
  private readonly base: string;
  /** All that messages say of the address, whose other parts may hold secrets. */
  private readonly host: string;
  private readonly headers: Record<string, string> = {
    accept: 'application/vnd.schemaregistry.v1+json, application/json',
  };

  constructor(settings: RegistrySettings) {
    const url = new URL(settings.url);
    this.base = `${url.origin}${url.pathname.replace(/\/+$/, '')}`;
    this.host = url.host;
    const { username = unescapeUrl(url.username), password = unescapeUrl(url.password) } = settings;
    if (username) this.headers.authorization = `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
  }

  /** Undefined only if the registry itself says that it has no such schema. */
  async schema(id: number): Promise<Schema | undefined> {
    const reply = await this.get(`/schemas/ids/${id}`);
    if (!reply) return undefined;
    const references: string[] = [];
    const seen = new Set<string>();
    const follow = async (from: Reply): Promise<void> => {
      for (const { subject, version } of from.references ?? []) {
        const path = `/subjects/${encodeURIComponent(subject)}/versions/${version}`;
        if (seen.has(path) || seen.size === MAX_REFERENCES) continue;
        seen.add(path);
        const referred = await this.get(`${path}?deleted=true`);
        if (!referred) continue;
        await follow(referred);
        references.push(referred.schema);
      }
    };
    if (reply.schemaType !== 'JSON') await follow(reply);
    return { type: reply.schemaType ?? 'AVRO', text: reply.schema, references };
  }

  private async get(path: string): Promise<Reply | undefined> {
    const { status, body } = await this.request(path);
    if (status === 404 && NOT_FOUND_CODES.includes((body as { error_code: number } | undefined)?.error_code ?? 0))
      return;
    if (status === 401 || status === 403) {
      const message = `The schema registry at ${this.host} refused the login (HTTP ${status}). Check its user name and password.`;
      throw new SidestreamError('usage', 'registry_refused', message);
    }
    const reply = replySchema.safeParse(body);
    if (status === 200 && reply.success) return reply.data;
    throw this.outage(`answered HTTP ${status} without a schema`);
  }

  private async request(path: string): Promise<{ status: number; body: unknown }> {
    try {
      const response = await fetch(this.base + path, {
        headers: this.headers,
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      return { status: response.status, body: await response.json().catch(() => undefined) };
    } catch {
      throw this.outage('did not answer');
    }
  }

  private outage(what: string): SidestreamError {
    const message = `The schema registry at ${this.host} ${what}. Reading waits for it; check that it runs at this address.`;
    return new SidestreamError('transient', 'registry_unreachable', message);
  }
}

/** A schema that is unknown now may be registered, or reach a replica, a moment later. */
const UNKNOWN_FOR_MS = 5000;
const MAX_UNKNOWN = 100_000;
const PARALLEL_LOOKUPS = 8;

async function compile(schema: Schema, paths: RolePaths): Promise<Codec> {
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
    private readonly paths: RolePaths,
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
