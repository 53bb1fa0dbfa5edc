// One partition's watches and keys, and how they are saved: part 0 lists the watches, and the others hold the keys.

import { isDeepStrictEqual } from 'node:util';
import type { CloseReason } from '../../../shared/episode-event.ts';
import { holdMsOf, kindOf, testedBy, watchesOf } from '../../../shared/watch.ts';
import type { Watch } from '../../../shared/watch-schema.ts';
import { SidestreamError } from '../../base/errors.ts';
import type { StateParts } from '../../model/checkpoint.ts';
import { type KeyExtras, KeyState } from '../../model/key-state.ts';
import type { KeyTable } from '../../model/key-table.ts';
import type { PartReader, PartWriter } from '../../model/part-bytes.ts';
import { NAMED_KEYS, type NamedKeys, PartitionClocks, type PartitionTime } from '../../model/partition-clocks.ts';
import type { CompiledRule } from '../../model/route.ts';
import type { SavedClock } from '../../model/watch/silence-clock.ts';
import { NONE } from '../../model/watch/table.ts';
import { type EpisodeListener, Tracker } from '../../model/watch/tracker.ts';
import { Parts } from '../saved-keys.ts';
import type { Held } from './held.ts';
import { RELEASED_FORMAT, readReleased } from './released.ts';

/** For each partition. */
export const MAX_WATCHED_KEYS = 200_000;
const FORMAT = 2;
/** Among a key's saved episodes, in place of a watch's id: what `PartitionClocks` knows of it. */
const CLOCK_ID = -1;
const MAX_NAME_LENGTH = 80;

interface Header {
  /** An id is never used again, so that the saved episodes of a watch that is gone mean nothing. */
  watches: { id: number; watch: Watch; clock?: SavedClock; lacksPast?: true }[];
  nextId: number;
  bands: string[];
  forgotten: number;
  /** How many partitions the source had when this one's keys were last known to be its own. */
  partitions: number;
  hasGrown: boolean;
  /** Without what is not known yet. */
  time?: Partial<PartitionTime>;
  held?: Held;
}

const isSameSubject = (one: Watch, other: Watch) =>
  one.name === other.name && kindOf(one) === kindOf(other) && testedBy(one) === testedBy(other);
const bandsOf = ({ band }: Watch) => [band].flat().sort();

export class WatchedPartition implements KeyExtras {
  readonly keys: KeyState = new KeyState({ hasClock: true, names: [] }, MAX_WATCHED_KEYS, this);
  /** By id, in the order of the rule. */
  trackers = new Map<number, Tracker>();
  /** Those that wait to be told of the episodes that began before them. */
  readonly lackingPast = new Set<Tracker>();
  bands: string[] = [];
  forgotten = 0;
  /** Whether the source has gained partitions while this one had keys. */
  hasGrown = false;
  held: Held | undefined = undefined;
  private knownClocks = new PartitionClocks(this.keys.clocks);
  private rule: CompiledRule | undefined;
  private nextId = 0;
  private partitions: number;
  private readonly parts: Parts;
  private savedHeader = '';

  constructor(
    readonly partition: number,
    /** How many the source has now. */
    private readonly total: number,
    /** Numbers the groups of episodes. */
    public groups: KeyTable,
    private readonly listener: EpisodeListener,
    saved: StateParts = [],
  ) {
    const first = saved.find(([number]) => number === 0)?.[1];
    this.partitions = total;
    const header = first && first[0] !== RELEASED_FORMAT ? this.readHeader(first) : undefined;
    const ofKeys = saved.flatMap(([number, bytes]): StateParts => (number > 0 ? [[number - 1, bytes]] : []));
    this.parts = new Parts(this.keys, ofKeys);
    for (const { id, clock } of header?.watches ?? []) if (clock) this.trackers.get(id)!.silence!.resume(clock);
    Object.assign(this.clocks.time, header?.time);
    if (first && !header) this.migrate(first);
    if (this.keys.keys.size === 0) this.partitions = total;
    this.hasGrown ||= this.isUnsettled;
  }

  /** Whether partitions were added, and nobody has looked yet for the keys that this has moved. */
  get isUnsettled(): boolean {
    return this.partitions < this.total;
  }

  /** They are begun anew when the keys get other ids. */
  get clocks(): PartitionClocks {
    const { own, time } = this.knownClocks;
    if (own !== this.keys.clocks) this.knownClocks = new PartitionClocks(this.keys.clocks, time);
    return this.knownClocks;
  }

  /** None where no watch needs a time. */
  badClocks(): NamedKeys | undefined {
    const { clocks } = this;
    if (clocks.bad.size > 0) clocks.prune();
    if (clocks.bad.size === 0 || ![...this.trackers.values()].some(({ watch }) => holdMsOf(watch) > 0))
      return undefined;
    const keys: string[] = [];
    for (const id of clocks.bad)
      if (keys.push(this.keys.keys.textOf(id).slice(0, MAX_NAME_LENGTH)) === NAMED_KEYS) break;
    return { count: clocks.bad.size, keys };
  }

  settle(): void {
    this.partitions = this.total;
    for (const tracker of this.trackers.values()) tracker.isPaused = false;
  }

  /** Takes a rule's watches. One that is gone, or is about something else now, closes its episodes. */
  use(rule: CompiledRule, needsPast: (watch: Watch) => boolean): void {
    if (rule === this.rule) return;
    this.useGroups(rule.keys);
    const watches = watchesOf(rule.rule);
    for (const [id, tracker] of this.trackers) {
      const next = watches.find((watch) => isSameSubject(watch, tracker.watch));
      if (next && isDeepStrictEqual(bandsOf(next), bandsOf(tracker.watch))) continue;
      tracker.table.forEachOpen((slot) => tracker.close(slot, next ? 'band_changed' : 'watch_removed'));
      this.trackers.delete(id);
      this.lackingPast.delete(tracker);
    }
    const kept = [...this.trackers];
    const trackerOf = (watch: Watch): [number, Tracker] =>
      kept.find(([, tracker]) => tracker.watch.name === watch.name) ?? [
        this.nextId++,
        this.newTracker(watch, needsPast(watch)),
      ];
    this.trackers = new Map(watches.map(trackerOf));
    for (const [index, tracker] of [...this.trackers.values()].entries()) {
      tracker.use(watches[index]!, rule);
      tracker.isPaused = this.isUnsettled;
    }
    [this.rule, this.bands] = [rule, rule.rule.bands];
    if (watches.length === 0) this.held = undefined;
    if (watches.length === 0 && this.keys.keys.size > 0) this.keys.forget();
  }

  useGroups(groups: KeyTable): void {
    if (groups === this.groups) return;
    for (const { table } of this.trackers.values()) {
      table.forEachOpen((slot) => {
        if (table.group[slot] !== NONE) table.group[slot] = groups.idOfText(this.groups.textOf(table.group[slot]!));
      });
    }
    [this.groups, this.rule] = [groups, undefined];
  }

  closeKey(id: number, reason: CloseReason): void {
    for (const tracker of this.trackers.values()) {
      const slot = tracker.table.slotOf(id);
      if (slot !== NONE) tracker.close(slot, reason);
    }
  }

  changes(): StateParts {
    const { nextId, bands, forgotten, partitions, hasGrown, held } = this;
    if (nextId === 0) return [];
    for (const { silence } of this.trackers.values()) {
      if (!silence?.clock.hasChangedAll) continue;
      [this.keys.isRenewed, silence.clock.hasChangedAll] = [true, false];
    }
    const watches = [...this.trackers].map(([id, tracker]) => ({
      id,
      watch: tracker.watch,
      clock: tracker.silence?.clock.save(),
      lacksPast: this.lackingPast.has(tracker) || undefined,
    }));
    const time = Object.fromEntries(Object.entries(this.clocks.time).filter(([, each]) => Number.isFinite(each)));
    const header =
      String.fromCharCode(FORMAT) +
      JSON.stringify({ watches, nextId, bands, forgotten, partitions, hasGrown, time, held } satisfies Header);
    const changes: StateParts = this.parts.takeChanges().map(([number, bytes]) => [number + 1, bytes]);
    if (header !== this.savedHeader) changes.push([0, Buffer.from(header)]);
    this.savedHeader = header;
    return changes;
  }

  write(key: number, out: PartWriter): void {
    const clock = this.clocks.savedOf(key);
    if (clock) {
      out.integer(CLOCK_ID);
      out.sized(() => {
        out.integer(clock[0]);
        out.double(clock[1]);
        out.double(clock[2]);
      });
    }
    for (const [id, { table, test }] of this.trackers) {
      const slot = table.slotOf(key);
      if (slot === NONE) continue;
      out.integer(id);
      out.sized(() => {
        out.integer((table.part[slot]! << 5) | (table.band[slot]! << 1) | table.counts[slot]!);
        out.double(table.start[slot]!);
        out.double(table.position[slot]!);
        out.double(table.value[slot]!);
        for (const column of test.saved) out.double(table[column][slot]!);
        if (table.group[slot] === NONE) out.integer(NONE);
        else out.sized(() => this.groups.writeKey(table.group[slot]!, out));
      });
    }
  }

  read(key: number, source: PartReader, end: number): void {
    for (const { table } of this.trackers.values()) if (table.slotOf(key) !== NONE) table.remove(table.slotOf(key));
    this.clocks.restore(key);
    while (source.at < end) {
      const [id, length] = [source.integer(), source.integer()];
      const tracker = this.trackers.get(id);
      if (!tracker) {
        if (id === CLOCK_ID) this.clocks.restore(key, source.integer(), source.double(), source.double());
        else source.at += length;
        continue;
      }
      const { table, test } = tracker;
      const slot = table.add(key);
      const bits = source.integer();
      [table.part[slot], table.band[slot], table.counts[slot]] = [bits >> 5, (bits >> 1) & 15, bits & 1];
      table.start[slot] = source.double();
      table.position[slot] = source.double();
      table.value[slot] = source.double();
      for (const column of test.saved) table[column][slot] = source.double();
      const group = source.sized();
      table.group[slot] = group < 0 ? NONE : this.groups.idOf(source, group, source.at);
    }
  }

  /** Every key has an episode of `silent` and of `stuck`, so only one that counts tells of something. */
  matters(key: number): boolean {
    for (const { table, watch } of this.trackers.values()) {
      const slot = table.slotOf(key);
      if (slot !== NONE && (table.counts[slot] || (watch.silent ?? watch.stuck) === undefined)) return true;
    }
    return false;
  }

  renew(kept: number[], renumber: () => void): void {
    const isKept = new Set(kept);
    const { size } = this.keys.keys;
    for (let id = 0; id < size; id++) if (!isKept.has(id)) this.closeKey(id, 'forgotten');
    if (this.trackers.size > 0) this.forgotten += size - kept.length;
    for (const { table } of this.trackers.values()) table.forEachOpen((slot) => table.remove(slot));
    renumber();
    for (const { silence } of this.trackers.values()) silence?.resume();
  }

  private newTracker(watch: Watch, lacksPast = false): Tracker {
    const tracker = new Tracker(watch, this.listener);
    if (lacksPast) this.lackingPast.add(tracker);
    return tracker;
  }

  private readHeader(part: Uint8Array): Header {
    if (part[0] !== FORMAT) {
      const message = `The open episodes were saved in format ${part[0]}, and this Sidestream reads format ${FORMAT}. Upgrade it.`;
      throw new SidestreamError('fatal', 'newer_format', message);
    }
    this.savedHeader = Buffer.from(part).toString();
    const header: Header = JSON.parse(this.savedHeader.slice(1));
    ({ nextId: this.nextId, bands: this.bands, forgotten: this.forgotten, partitions: this.partitions } = header);
    [this.hasGrown, this.held] = [header.hasGrown, header.held];
    for (const { id, watch, lacksPast } of header.watches) this.trackers.set(id, this.newTracker(watch, lacksPast));
    return header;
  }

  private migrate(part: Uint8Array): void {
    const { band, source, episodes } = readReleased(part);
    this.nextId = 1;
    if (band === '') return;
    const tracker = new Tracker({ band, deadband: 0, hold: '0s' }, this.listener);
    this.trackers.set(0, tracker);
    const { table } = tracker;
    const unknown = { limit: Number.NaN, low: Number.NaN, high: Number.NaN, group: NONE };
    for (const { keyAt, keyEnd, ...numbers } of episodes) {
      const id = this.keys.idOf(source, keyAt, keyEnd);
      this.keys.touch(id);
      const slot = table.add(id);
      const columns = { ...numbers, ...unknown, value: numbers.extreme };
      for (const [column, number] of Object.entries(columns)) table[column as keyof typeof columns][slot] = number;
    }
  }
}
