import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';

const schemaFile = (name: string) => join(import.meta.dirname, '../peers/schemas', name);
export const AVRO_SCHEMA_FILE = schemaFile('reading.avsc');

/** Under the ids that the peers' `Load` writes. */
const REPLIES: Record<string, object> = {
  '/schemas/ids/1': { schema: readFileSync(AVRO_SCHEMA_FILE, 'utf8') },
  '/schemas/ids/2': { schema: readFileSync(schemaFile('reading.proto'), 'utf8'), schemaType: 'PROTOBUF' },
};
const NOT_FOUND = { error_code: 40403, message: 'Schema not found' };

/** Serves as much of a schema registry as a reader needs, on loopback, while `work` lasts. */
export async function withRegistry<T>(work: (url: string) => Promise<T>): Promise<T> {
  const server = createServer((request, response) => {
    const reply = REPLIES[request.url!.split('?')[0]!];
    response.writeHead(reply ? 200 : 404, { 'content-type': 'application/json' });
    response.end(JSON.stringify(reply ?? NOT_FOUND));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  try {
    return await work(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  } finally {
    server.close();
  }
}
