// Format 1 saved all open episodes of a partition, of its one watched band, as a single part.

import { PartReader } from '../../model/part-bytes.ts';

export const RELEASED_FORMAT = 1;

/** After the format: the band's name with its length in a byte, and then each episode, little-endian, with its key. */
export function readReleased(part: Uint8Array) {
  const source = new PartReader(part);
  source.at = 2 + part[1]!;
  const band = source.bytes.toString('utf8', 2, source.at);
  const episodes = [];
  while (source.at < source.size) {
    const [start, durationMs, extreme, position] = [source.double(), source.double(), source.double(), source.double()];
    const [within, keyBytes, counts] = [source.integer(), source.integer(), source.bytes[source.at++]!];
    episodes.push({
      start,
      durationMs,
      extreme,
      position,
      part: within,
      counts,
      keyAt: source.at,
      keyEnd: source.at + keyBytes,
    });
    source.at += keyBytes;
  }
  return { band, source, episodes };
}
