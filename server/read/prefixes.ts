// What may come before a record's own bytes.

/** Steps over the byte order mark with which some writers begin every message, or every file that was joined. */
export const skipByteOrderMark = (bytes: Buffer, at: number, end: number): number =>
  bytes[at] === 0xef && bytes[at + 1] === 0xbb && bytes[at + 2] === 0xbf && at + 3 <= end ? at + 3 : at;

/** A record written with a schema registry starts with a zero byte and the schema's id in four bytes. */
export const PREFIX_BYTES = 5;

export const hasSchemaId = (bytes: Buffer, start: number, end: number): boolean =>
  bytes[start] === 0 && end - start >= PREFIX_BYTES;

export const schemaIdAt = (bytes: Buffer, start: number): number =>
  ((bytes[start + 1]! << 24) | (bytes[start + 2]! << 16) | (bytes[start + 3]! << 8) | bytes[start + 4]!) >>> 0;
