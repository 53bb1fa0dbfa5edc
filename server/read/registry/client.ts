import { unescape as unescapeUrl } from 'node:querystring';
import { z } from 'zod';
import type { RegistrySettings } from '../../../shared/read.ts';
import { SidestreamError } from '../../base/errors.ts';
import type { Schema } from './codec.ts';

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
export class RegistryClient {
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
