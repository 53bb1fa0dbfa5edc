import { ByteWriter } from './byte-writer.ts';
import { EpisodeTable } from './episodes-table.ts';
import { SidestreamError } from './errors.ts';
import type { KeyTable } from './key-table.ts';

const FORMAT_VERSION = 1;

/** The snapshot's header, which the name of the watched band follows. */
const HEADER = { version: 0, bandBytes: 1, size: 2 };
/** One episode, little-endian, which its key follows. */
const EPISODE = { start: 0, durationMs: 8, extreme: 16, position: 24, part: 32, keyBytes: 36, counts: 40, size: 41 };

/** Open episodes, with what gives their numbers a meaning. */
export interface WatchedEpisodes {
  band: string;
  table: EpisodeTable;
  keys: KeyTable;
}

/** Keys are written as bytes, since ids mean nothing to another key table. */
export function encodeEpisodes({ band, table, keys }: WatchedEpisodes): Uint8Array {
  const out = new ByteWriter(256 + table.size * (EPISODE.size + 16));
  out.writeByte(FORMAT_VERSION);
  out.writeByte(Buffer.byteLength(band));
  out.writeText(band);
  table.forEachOpen((slot) => {
    const at = out.size;
    out.reserve(EPISODE.size);
    out.size += EPISODE.size;
    keys.writeKey(table.key[slot]!, out);
    const { view } = out;
    view.setFloat64(at + EPISODE.start, table.start[slot]!, true);
    view.setFloat64(at + EPISODE.durationMs, table.durationMs[slot]!, true);
    view.setFloat64(at + EPISODE.extreme, table.extreme[slot]!, true);
    view.setFloat64(at + EPISODE.position, table.position[slot]!, true);
    view.setInt32(at + EPISODE.part, table.part[slot]!, true);
    view.setInt32(at + EPISODE.keyBytes, out.size - at - EPISODE.size, true);
    view.setUint8(at + EPISODE.counts, table.counts[slot]!);
  });
  return out.written();
}

export function decodeEpisodes(snapshot: Uint8Array, keys: KeyTable): WatchedEpisodes {
  const version = snapshot[HEADER.version];
  if (version !== FORMAT_VERSION) {
    const message = `The open episodes were saved in format ${version}, and this Sidestream reads format ${FORMAT_VERSION}. Upgrade it.`;
    throw new SidestreamError('fatal', 'newer_format', message);
  }
  const source = new ByteWriter();
  source.writeBytes(snapshot);
  const { view } = source;
  const table = new EpisodeTable();
  let at = HEADER.size + snapshot[HEADER.bandBytes]!;
  const band = source.bytes.toString('utf8', HEADER.size, at);
  while (at < source.size) {
    const end = at + EPISODE.size + view.getInt32(at + EPISODE.keyBytes, true);
    const slot = table.add(keys.idOf(source, at + EPISODE.size, end));
    table.start[slot] = view.getFloat64(at + EPISODE.start, true);
    table.durationMs[slot] = view.getFloat64(at + EPISODE.durationMs, true);
    table.extreme[slot] = view.getFloat64(at + EPISODE.extreme, true);
    table.position[slot] = view.getFloat64(at + EPISODE.position, true);
    table.part[slot] = view.getInt32(at + EPISODE.part, true);
    table.counts[slot] = view.getUint8(at + EPISODE.counts);
    at = end;
  }
  return { band, table, keys };
}
