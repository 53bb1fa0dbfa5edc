// Required, not imported: importing has Node scan each package's large loader for the names that it exports.
import { createRequire } from 'node:module';

const load = createRequire(import.meta.url);

export const { crc32c }: typeof import('@node-rs/crc32') = load('@node-rs/crc32');
export const lz4: typeof import('lz4-napi') = load('lz4-napi');
export const snappy: typeof import('snappy') = load('snappy');
export const zstd: typeof import('@mongodb-js/zstd') = load('@mongodb-js/zstd');
