import type { Extent, Source } from '../model/source.ts';

/** Seeking stops when it is about this many readings from the time that it looks for. */
const NEAR_READINGS = 20_000;
const LEAP = 8;

/** Whether the readings at `position` are all later than `time`. Those without a time prove nothing. */
async function isLater(source: Source, extent: Extent, position: number, time: number, signal: AbortSignal) {
  const { partition, mark, end } = extent;
  const options = { until: new Map([[partition, end]]), signal };
  for await (const batch of source.read(new Map([[partition, { position, mark }]]), options)) {
    if (batch.length === 0) continue;
    const own = batch.time.subarray(0, batch.length).filter((at) => !Number.isNaN(at));
    if (own.length > 0) return own.every((at) => at > time);
    const stamp = batch.timeOf(0);
    return (Number.isNaN(stamp) ? position : stamp) > time;
  }
  return false;
}

/** A position soon after the last reading up to `time`, in a partition whose times rise. */
export async function seek(source: Source, extent: Extent, time: number, signal: AbortSignal): Promise<number> {
  const { partition, mark, first } = extent;
  let found = extent.end;
  let isBracketed = false;
  for (let stride = NEAR_READINGS; stride >= NEAR_READINGS; stride = isBracketed ? stride / 2 : stride * LEAP) {
    signal.throwIfAborted();
    const position = await source.before(partition, { position: found, mark }, stride);
    if (position > first && (await isLater(source, extent, position, time, signal))) found = position;
    else isBracketed = true;
  }
  return found;
}
