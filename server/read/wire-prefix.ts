/** A record written with a schema registry starts with a zero byte and the schema's id in four bytes. */
export const PREFIX_BYTES = 5;

export const isFramed = (bytes: Buffer, start: number, end: number): boolean =>
  bytes[start] === 0 && end - start >= PREFIX_BYTES;

export const schemaIdAt = (bytes: Buffer, start: number): number =>
  ((bytes[start + 1]! << 24) | (bytes[start + 2]! << 16) | (bytes[start + 3]! << 8) | bytes[start + 4]!) >>> 0;
