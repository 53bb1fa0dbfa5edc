const CONTINUES = 0x80;

/** A place in some bytes, and where they end. The names are those of protobufjs's reader. */
export interface Place {
  pos: number;
  len: number;
}

/** An unsigned varint as a number, or NaN if it is cut off or would lose digits. */
export function readVarint(place: Place, bytes: Uint8Array): number {
  let at = place.pos;
  let count = 0;
  for (let worth = 1; at < place.len && worth < Number.MAX_SAFE_INTEGER; worth *= CONTINUES) {
    const byte = bytes[at++]!;
    count += (byte & ~CONTINUES) * worth;
    if (byte >= CONTINUES) continue;
    place.pos = at;
    return count <= Number.MAX_SAFE_INTEGER ? count : Number.NaN;
  }
  return Number.NaN;
}
