import { KAFKA_KEY } from '../../shared/read-defaults.ts';
import type { ReadSettings } from '../../shared/read-settings.ts';
import type { Reader } from '../model/source.ts';
import { CsvReader } from './csv/reader.ts';
import { InfluxReader } from './influx/reader.ts';
import { JsonReader } from './json/reader.ts';
import type { TextReader } from './text-reader.ts';

/** Whether records are decoded by the schemas of a registry. */
export const isRegistryFormat = ({ format }: ReadSettings): boolean => format === 'avro' || format === 'protobuf';

export function createTextReader(read: ReadSettings): TextReader {
  if (read.format === 'influx') return new InfluxReader(read);
  return read.format === 'json' ? new JsonReader(read) : new CsvReader(read);
}

async function createValueReader(read: ReadSettings): Promise<Reader> {
  if (!isRegistryFormat(read)) return createTextReader(read);
  const { RegistryReader } = await import('./registry/reader.ts');
  return new RegistryReader(read);
}

/** Without `read.value`, rows get the value NaN and are not rejected for it. */
export async function createReader(read: ReadSettings): Promise<Reader> {
  const reader = await createValueReader(read);
  if (read.key !== KAFKA_KEY || !read.registry || read.decoding !== 'full') return reader;
  return new (await import('./registry/keys.ts')).KeyDecoder(read.registry, reader);
}
