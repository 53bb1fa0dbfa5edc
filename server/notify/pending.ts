import type { EpisodeEvent } from '../../shared/episode-event.ts';

/** Older events of alarms that have closed are only counted. */
export const MAX_LISTED_EVENTS = 200;

/** What one receiver knows, and has yet to hear, of one alarm. Plain data, since it is saved. */
export interface Row {
  /** The first event that was seen. */
  event: EpisodeEvent;
  order: number;
  /**
   * What has become of the opening. One that is `sending` may have arrived. One that is `skipped` was missed, or is not
   * for this output.
   */
  opening: 'waiting' | 'sending' | 'told' | 'muted' | 'refused' | 'skipped';
  isOver?: boolean;
  /** Until it has been sent. */
  close?: { event: EpisodeEvent; order: number };
  /** It had ended long before it was read. */
  isPast?: boolean;
  /** It waits for the rest of a backlog. */
  isHeld?: boolean;
}

/** An event that waits to be sent. */
export interface Item {
  row: Row;
  event: EpisodeEvent;
  order: number;
}

interface Arrival {
  /** Whether it satisfies the output's `where`. */
  isTaken: boolean;
  isHeld?: boolean;
  isOld?: boolean;
}

export type IsMuted = (event: EpisodeEvent) => boolean;

const isUnsent = ({ opening }: Row) => opening === 'waiting' || opening === 'sending';

/** The receiver has certainly heard nothing of it. */
export const isUnknown = ({ opening }: Row): boolean => opening === 'waiting' || opening === 'skipped';

/** One receiver's alarms: all that are open, and those that have closed until it has heard so. */
export class Pending {
  readonly rows = new Map<string, Row>();
  /** How many waiting events there was no room to keep. */
  unlisted = 0;
  private lastOrder = 0;
  private listed: Item[] | undefined;

  constructor(
    /** Whether it must hear of the end of each alarm that it knows of, so that a count will not do. */
    private readonly needsEachClose: boolean,
    private readonly isMuted: IsMuted,
    private readonly onChange: (row?: Row) => void,
  ) {}

  restore(rows: Row[], unlisted: number): void {
    for (const row of rows) {
      // The shape or the receiver may have been mended since.
      if (row.opening === 'refused') row.opening = 'waiting';
      this.rows.set(row.event.id, row);
      this.lastOrder = Math.max(this.lastOrder, row.order, row.close?.order ?? 0);
    }
    this.unlisted += unlisted;
    this.listed = undefined;
  }

  /** Oldest first. */
  get items(): Item[] {
    if (this.listed) return this.listed;
    const items: Item[] = [];
    for (const row of this.rows.values()) {
      if (isUnsent(row)) items.push({ row, event: row.event, order: row.order });
      if (row.close) items.push({ row, ...row.close });
    }
    this.listed = items.sort((one, other) => one.order - other.order);
    return items;
  }

  open(event: EpisodeEvent, { isTaken, isHeld }: Arrival, opening: Row['opening'] = 'waiting'): void {
    if (!isTaken || this.rows.has(event.id)) return;
    const isMuted = opening === 'waiting' && this.isMuted(event);
    this.update({ event, order: ++this.lastOrder, opening: isMuted ? 'muted' : opening, isHeld });
  }

  close(event: EpisodeEvent, { isTaken, isHeld, isOld }: Arrival): void {
    const row = this.rows.get(event.id) ?? { event, order: ++this.lastOrder, opening: 'skipped' };
    if (row.isOver) return;
    const isSilent = row.opening === 'muted' || (isUnknown(row) && this.isMuted(row.event));
    const close = isTaken ? { event, order: ++this.lastOrder } : undefined;
    if (isSilent) this.remove(row);
    else this.update(row, { isOver: true, close, isPast: isOld, isHeld: isHeld || row.isHeld });
  }

  /** Notes events that were missed. With a negative count, some of them have been made up for. */
  countUnlisted(count: number): void {
    if (count === 0) return;
    this.unlisted = Math.max(0, this.unlisted + count);
    this.onChange();
  }

  /** Withholds what has been muted while it waited. */
  applyMutes(): void {
    for (const { row } of this.items) {
      if (!isUnknown(row) || !this.isMuted(row.event)) continue;
      if (row.isOver) this.remove(row);
      else this.update(row, { opening: 'muted' });
    }
  }

  get hasUnmuted(): boolean {
    for (const row of this.rows.values()) if (this.isUnmuted(row)) return true;
    return false;
  }

  isUnmuted(row: Row): boolean {
    return row.opening === 'muted' && !this.isMuted(row.event);
  }

  /** Ends the wait for a backlog. */
  release(): void {
    for (const row of this.rows.values()) if (row.isHeld) this.update(row, { isHeld: undefined });
  }

  /** Bounds the alarms that have closed. Those that are open are bounded by the watches. */
  trim(): void {
    const ended = this.items.filter(({ row, order }) => row.isOver && order === (row.close ?? row).order);
    const spare = ended.filter(({ row }) => !this.needsEachClose || isUnknown(row));
    for (const { row } of spare.slice(0, -MAX_LISTED_EVENTS)) this.drop(row);
  }

  /** Removes a row, and adds its unsent events to `unlisted`. */
  drop(row: Row): void {
    this.countUnlisted(Number(isUnsent(row)) + Number(row.close !== undefined));
    this.remove(row);
  }

  /** Notes that the item was delivered or given up. */
  settle({ row, event }: Item, outcome: 'told' | 'refused'): void {
    // It may have been dropped, and counted, while it was being sent.
    if (this.rows.get(event.id) !== row) this.countUnlisted(-1);
    else this.update(row, event.event === 'opened' ? { opening: outcome } : { close: undefined });
  }

  update(row: Row, changes?: Partial<Row>): void {
    Object.assign(row, changes);
    if (row.isOver && !row.close && !isUnsent(row)) this.rows.delete(row.event.id);
    else this.rows.set(row.event.id, row);
    this.changed(row);
  }

  remove(row: Row): void {
    if (this.rows.delete(row.event.id)) this.changed(row);
  }

  private changed(row: Row): void {
    this.listed = undefined;
    this.onChange(row);
  }
}
