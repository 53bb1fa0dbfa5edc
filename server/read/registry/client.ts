// The calls of a Confluent-compatible schema registry. None of them changes it.

import { z } from 'zod';
import type { RegistrySettings } from '../../../shared/read-settings.ts';
import { SidestreamError } from '../../base/errors.ts';
import type { Schema } from './codec.ts';
import { type Answer, RegistryHttp } from './http.ts';
import type { Identity } from './schema-ids.ts';

const MAX_REFERENCES = 1000;

/** The registry's own codes for a subject, a version and a schema that it does not have. */
const notFoundSchema = z.object({ error_code: z.literal([40401, 40402, 40403]) });
const isNotFound = (body: unknown) => notFoundSchema.safeParse(body).success;

const replySchema = z.object({
  schema: z.string(),
  schemaType: z.enum(['AVRO', 'PROTOBUF', 'JSON']).nullish(),
  references: z.array(z.object({ name: z.string().nullish(), subject: z.string(), version: z.int() })).nullish(),
});
type Reply = z.infer<typeof replySchema>;

/** Where a schema is registered: by number, its subjects; by GUID, its contexts. */
const placesSchema = z.array(z.object({ subject: z.string().optional(), context: z.string().optional() }));

/** The `:.name:` before a subject of another context than the default. */
const contextIn = (subject: string) => /^:\.[^:]+:/.exec(subject)?.[0] ?? '';

const subjectPath = (subject: string) => `/subjects/${encodeURIComponent(subject)}`;
const schemaPath = (name: Name) => `/schemas/${typeof name === 'number' ? 'ids' : 'guids'}/${name}`;

type Name = Identity['name'];

export class RegistryClient {
  private readonly http: RegistryHttp;

  constructor(settings: RegistrySettings | undefined) {
    if (!settings) {
      const message = 'Avro and Protobuf records need their schema registry. Give --registry URL (read.registry.url).';
      throw new SidestreamError('usage', 'registry_needed', message);
    }
    this.http = new RegistryHttp(settings);
  }

  /** Undefined only if the registry itself says that it has no such schema. */
  async schema(name: Name, subject: string | undefined): Promise<Schema | undefined> {
    const { reply, query } = await this.find(name, subject);
    if (!reply) return undefined;
    const references: string[] = [];
    let missing: string | undefined;
    const seen = new Set<string>();
    const follow = async (from: Reply, context: string): Promise<void> => {
      for (const { subject, version } of from.references ?? []) {
        const qualified = subject.startsWith(':.') ? subject : context + subject;
        const path = `${subjectPath(qualified)}/versions/${version}`;
        if (seen.has(path) || seen.size === MAX_REFERENCES) continue;
        seen.add(path);
        const referred = this.replyOf(await this.http.request(`${path}?deleted=true`));
        if (!referred) {
          missing ??= `version ${version} of ${qualified}`;
          continue;
        }
        await follow(referred, contextIn(qualified));
        references.push(referred.schema);
      }
    };
    if (reply.schemaType !== 'JSON' && reply.references?.length) await follow(reply, await this.contextOf(name, query));
    return { type: reply.schemaType ?? 'AVRO', text: reply.schema, references, missing };
  }

  /** False also where the login may not ask. */
  async hasSubject(subject: string): Promise<boolean> {
    const answer = await this.http.request(`${subjectPath(subject)}/versions/latest`);
    return answer.status !== 403 && this.replyOf(answer) !== undefined;
  }

  /** Those of `wanted` that lack a schema of the subject `own`. It asks as Kafka Connect's converters do. */
  async subjectsWithout(name: Name, own: string, wanted: string[]): Promise<string[]> {
    const { reply, query } = await this.find(name, own);
    if (!reply) return [];
    const context = await this.contextOf(name, query);
    const lacking: string[] = [];
    for (const subject of wanted.map((each) => context + each)) {
      if (!this.replyOf(await this.http.request(`${subjectPath(subject)}?deleted=true`, reply))) lacking.push(subject);
    }
    return lacking;
  }

  /** Each context numbers its own schemas, and the registry picks the one in which `subject` has the number. */
  private async find(name: Name, subject: string | undefined): Promise<{ reply: Reply | undefined; query: string }> {
    if (subject !== undefined && typeof name === 'number') {
      const query = `?subject=${encodeURIComponent(subject)}`;
      const answer = await this.http.request(schemaPath(name) + query);
      // A topic of forwarded records has no subject, nor any right on one.
      const reply = answer.status === 403 ? undefined : this.replyOf(answer);
      if (reply) return { reply, query };
    }
    const answer = await this.http.request(schemaPath(name));
    if (typeof name === 'string' && answer.status === 404 && !isNotFound(answer.body))
      throw this.http.outage('finds no schema by its GUID', 'that it is the one that the producer uses');
    return { reply: this.replyOf(answer), query: '' };
  }

  /** Empty for the default context, and where the registry knows of none. */
  private async contextOf(name: Name, query: string): Promise<string> {
    const list = typeof name === 'number' ? `/versions${query ? `${query}&` : '?'}deleted=true` : '/ids';
    const { status, body } = await this.http.request(schemaPath(name) + list);
    if (status >= 500 || status === 429) throw this.http.outage(`answered HTTP ${status}`);
    const contexts = (placesSchema.safeParse(body).data ?? []).map(({ subject, context = '.' }) =>
      contextIn(subject ?? `:${context.replaceAll(':', '')}:`),
    );
    return contexts.sort()[0] ?? '';
  }

  private replyOf({ status, body }: Answer): Reply | undefined {
    if (status === 404 && isNotFound(body)) return undefined;
    if (status === 401 || status === 403) throw this.http.refusal(status);
    const { data } = replySchema.safeParse(body);
    if (status === 200 && data) return data;
    throw this.http.outage(`answered HTTP ${status} without a schema`);
  }
}
