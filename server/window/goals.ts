import { DEFAULT_WINDOW_READINGS, type WindowSpec } from '../../shared/window.ts';
import { shares } from '../base/arithmetic.ts';
import type { Extent } from '../model/source.ts';
import type { Chunk } from './chunk.ts';

const ALL = Number.POSITIVE_INFINITY;

/** One partition of a window that is being gathered, from its end backwards. */
export class Tail {
  /** Newest first. */
  readonly chunks: Chunk[] = [];
  readings = 0;
  /** All from here on has been looked at. */
  cursor: number;
  /** The first and the last chunk with times that were looked at, whether or not they were kept. */
  newest: Chunk | undefined;
  oldest: Chunk | undefined;

  constructor(readonly extent: Extent) {
    this.cursor = extent.end;
  }

  get isExhausted(): boolean {
    return this.cursor <= this.extent.first;
  }
}

/** Says when enough of each partition has been gathered. */
export interface Goal {
  /** How many readings each tail should have in all. */
  quotas(): number[];
  /** The times to keep. */
  range(): { from: number; to: number };
  /** Whether the window would have had more from before this tail's cursor. */
  reachesPast(tail: Tail): boolean;
}

const ANY_TIME = { from: -ALL, to: ALL };

function newestReadings(count: number, tails: Tail[]): Goal {
  const roomOf = (tail: Tail) => (tail.isExhausted ? tail.readings : ALL);
  return {
    quotas() {
      const room = tails.map(roomOf);
      // Levelled, so that who gets the odd reading does not depend on which partitions happen to be read whole.
      const level = Math.max(...shares(count, room));
      return shares(
        count,
        room.map((readings) => Math.min(readings, level)),
      );
    },
    range: () => ANY_TIME,
    reachesPast: () => tails.reduce((sum, { readings }) => sum + readings, 0) < count,
  };
}

/** `inOrder` trusts the times to rise, and so stops at the first chunk that lies wholly before the range. */
function timeRange({ spanMs, from = -ALL, to = ALL }: WindowSpec, tails: Tail[], inOrder: boolean): Goal {
  const newestOf = ({ newest }: Tail) => newest?.clock.findLast((time) => !Number.isNaN(time)) ?? -ALL;
  const range = () => ({ from: spanMs === undefined ? from : Math.max(...tails.map(newestOf)) - spanMs, to });
  return {
    quotas() {
      const { from } = range();
      return tails.map(({ oldest, readings }) => (inOrder && oldest && oldest.latest < from ? readings : ALL));
    },
    range,
    reachesPast: ({ oldest }) => !oldest || oldest.earliest > range().from,
  };
}

export const isTimeRange = ({ spanMs, from, to }: WindowSpec) => (spanMs ?? from ?? to) !== undefined;

export function goalOf(spec: WindowSpec, tails: Tail[], inOrder: boolean): Goal {
  if (spec.all || isTimeRange(spec)) return timeRange(spec, tails, inOrder);
  return newestReadings(spec.last ?? DEFAULT_WINDOW_READINGS, tails);
}
