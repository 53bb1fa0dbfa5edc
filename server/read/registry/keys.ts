import type { Field, RegistrySettings } from '../../../shared/read-settings.ts';
import type { Batch } from '../../model/batch.ts';
import type { FieldReader, Reader } from '../../model/source.ts';
import { isContainer } from '../fields.ts';
import { PREFIX_BYTES } from '../prefixes.ts';
import { RegistryClient } from './client.ts';
import { type SchemaId, SchemaIds } from './schema-ids.ts';
import { Codecs } from './schemas.ts';

/** A key from Java's `LongSerializer` has this size, and mostly starts like a prefix. */
const LONG_BYTES = 8;

/** A record's fields are joined as those of `read.key` are. */
function textOf(key: unknown): string {
  if (isContainer(key)) return Object.values(key).map(textOf).join('/');
  return key instanceof Uint8Array ? `0x${Buffer.from(key).toString('hex')}` : String(key ?? '');
}

/** Lets a reader of any format see Kafka keys that were written with the registry as text. Other keys stay as they are. */
export class KeyDecoder implements Reader {
  private readonly client: RegistryClient;
  private readonly codecs: Codecs;
  private readonly ids = new SchemaIds('key');
  /** Whether the topic has a subject for its values and none for its keys. Then eight bytes are a long integer. */
  private hasPlainKeys: boolean | undefined;

  constructor(
    registry: RegistrySettings,
    private readonly reader: Reader,
  ) {
    this.client = new RegistryClient(registry);
    this.codecs = new Codecs(this.client, 'key', 'full');
  }

  async read(batch: Batch, signal?: AbortSignal): Promise<void> {
    const { messages, topic } = batch;
    const ids = await this.idsIn(batch);
    if (ids.length === 0) return this.reader.read(batch, signal);
    await this.codecs.lookUp(ids, topic);
    const { keyStart, keyEnd } = messages;
    Object.assign(messages, this.decodeKeys(batch));
    try {
      await this.reader.read(batch, signal);
    } finally {
      // Outputs get the keys as they came.
      Object.assign(messages, { keyStart, keyEnd });
    }
  }

  field(name: Field): FieldReader {
    return this.reader.field(name);
  }

  private async idsIn(batch: Batch): Promise<SchemaId[]> {
    // No schema has the number 0, which small long integers seem to name.
    const ids = this.ids.allIn(batch).filter((id) => id !== 0);
    const { topic } = batch;
    if (ids.length === 0 || topic === undefined) return ids;
    const { client } = this;
    this.hasPlainKeys ??= !(await client.hasSubject(`${topic}-key`)) && (await client.hasSubject(`${topic}-value`));
    if (!this.hasPlainKeys) return ids;
    const sure = Array.from({ length: batch.messages.length }, (_, message) => this.idOf(batch, message));
    return [...new Set(sure)].flatMap((id) => id || []);
  }

  private idOf(batch: Batch, message: number): SchemaId | undefined {
    const { ids } = this;
    const id = ids.of(batch, message);
    const isLong = this.hasPlainKeys && typeof id === 'number' && ids.end - ids.start === LONG_BYTES - PREFIX_BYTES;
    return isLong ? undefined : id;
  }

  /** Appends the keys' texts to the batch's data, and tells where each key now lies. */
  private decodeKeys(batch: Batch): { keyStart: Int32Array; keyEnd: Int32Array } {
    const { messages, data } = batch;
    const [keyStart, keyEnd] = [messages.keyStart.slice(), messages.keyEnd.slice()];
    for (let message = 0; message < messages.length; message++) {
      const id = this.idOf(batch, message);
      const codec = this.codecs.get(id);
      if (!codec) {
        this.codecs.noteUnusable(batch, message, id);
        continue;
      }
      try {
        const text = textOf(codec.decode(data.bytes, this.ids.start, this.ids.end));
        keyStart[message] = data.size;
        data.writeText(text);
        keyEnd[message] = data.size;
      } catch {
        // It only looked like a key from the registry.
      }
    }
    return { keyStart, keyEnd };
  }
}
