// Follows the episodes of a worker's partitions, and turns them into events.

import type { CloseReason, EpisodeEvent } from '../../../shared/episode-event.ts';
import type { Episode } from '../../../shared/status.ts';
import { watchesOf } from '../../../shared/watch.ts';
import { Batch } from '../../model/batch.ts';
import { type PartitionState, type Progress, restoreState, type StateParts } from '../../model/checkpoint.ts';
import { Formulas } from '../../model/formulas.ts';
import { KeyTable } from '../../model/key-table.ts';
import { ASKED_ROWS } from '../../model/leap.ts';
import type { NamedKeys } from '../../model/partition-clocks.ts';
import type { Plan } from '../../model/plan.ts';
import { type CompiledRule, route } from '../../model/route.ts';
import type { PartitionEpisodes, Summary } from '../../model/summary.ts';
import { eventOf, factsOf, listedName, numbersOf, SHOWN_OPEN_EPISODES } from '../../model/watch/facts.ts';
import type { Past } from '../../model/watch/past.ts';
import { type EpisodeTable, NONE } from '../../model/watch/table.ts';
import type { EpisodeListener, Tracker } from '../../model/watch/tracker.ts';
import { alarmsOf, namesOf } from './alarms.ts';
import { batchOfHeld, type Held, mustRelease, timesHeld } from './held.ts';
import { WatchedPartition } from './partition.ts';
import { takeUpPast } from './past.ts';
import { BatchReadings } from './readings.ts';

export interface WatchSetup extends Pick<Plan, 'name' | 'pageUrl'> {
  /** With the inputs of every rule that will be used. */
  formulas: Formulas;
  bands: string[];
  /** How many partitions the source has. */
  total: number;
  emitsEvents: boolean;
  /** The partitions of which it reads only the newest part, though nobody asked for that. */
  cutShort?: number[];
  /** For a whole file. Its rows cannot be judged as they come, so all its episodes come from looking back. */
  isOutOfOrder?: boolean;
}

export type KeyTime = [key: string, time: number];
/** Each key's newest time that is sound or held, by partition. */
export type NewestTimes = [partition: number, times: KeyTime[]][];

/** What has happened to a partition apart from its readings. Anything but idle time releases the readings that are held. */
export interface Meanwhile {
  /** Time that it has spent caught up. */
  idleMs?: number;
  /** Keys that have gone on in another partition, each with its newest time there. */
  moved?: KeyTime[];
  /** Whether those are all, since no partition is behind. */
  isSettled?: boolean;
  past?: Past;
  /** The ids of silent alarms whose keys have been taken out of service. */
  retired?: string[];
  /** Whether a finite source has been read to its end. */
  hasEnded?: boolean;
}

export class LiveEpisodes implements EpisodeListener, PartitionState {
  private readonly partitions = new Map<number, WatchedPartition>();
  private readonly readings: BatchReadings;
  private readonly written = new Batch();
  private groups = new KeyTable();
  private rule: CompiledRule | undefined;

  // What is being tracked, for the listener's methods.
  private batch = this.written;
  private current!: WatchedPartition;
  private revision = 0;
  /** The row before which something happens that no reading causes. */
  private reached = 0;
  /** How many held readings came before the batch's. */
  private released = 0;
  private events: { row: number; event: EpisodeEvent; key: Uint8Array }[] = [];

  constructor(private readonly setup: WatchSetup) {
    this.readings = new BatchReadings(setup.formulas, setup.bands);
  }

  restore(partition: number, parts: StateParts): void {
    this.partitions.set(partition, new WatchedPartition(partition, this.setup.total, this.groups, this, parts));
  }

  /** Moves every partition to another table of groups, so that not even an idle one keeps the old table alive. */
  useKeys(groups: KeyTable): void {
    this.groups = groups;
    for (const watched of this.partitions.values()) watched.useGroups(groups);
  }

  /**
   * Takes a batch that `rule` has routed, and returns its events, if there are any, in a batch that is reused. `hasRead`
   * says whether the partition had readings before it.
   */
  track(batch: Batch, rule: CompiledRule, revision: number, meanwhile?: Meanwhile, hasRead = false): Batch | undefined {
    const watched = this.partitionOf(batch.partition);
    if (rule.rule.watch === undefined && watched.trackers.size === 0) return undefined;
    if (rule !== this.rule) {
      this.useKeys(rule.keys);
      this.readings.useRule(rule.rule, watchesOf(rule.rule));
    }
    [this.rule, this.batch, this.current, this.revision, this.reached] = [rule, batch, watched, revision, 0];
    this.released = 0;
    const { cutShort = [], isOutOfOrder } = this.setup;
    watched.use(
      rule,
      ({ silent }) => isOutOfOrder || (hasRead ? silent !== undefined : cutShort.includes(batch.partition)),
    );
    if (meanwhile) this.pass(meanwhile);
    if (watched.trackers.size > 0 && batch.length > 0 && !isOutOfOrder) this.take(batch);
    return this.events.length > 0 ? this.writeEvents() : undefined;
  }

  /** The partitions that hold readings. */
  holding(): number[] {
    return [...this.partitions.values()].filter(({ held }) => held).map(({ partition }) => partition);
  }

  badClocks(partition: number): NamedKeys | undefined {
    return this.partitionOf(partition).badClocks();
  }

  changes(partition: number): StateParts {
    return this.partitionOf(partition).changes();
  }

  open(partition: number, limit = SHOWN_OPEN_EPISODES): PartitionEpisodes {
    const watched = this.partitionOf(partition);
    const { hasGrown, isUnsettled, keys } = watched;
    const lackingPast = Array.from(watched.lackingPast, ({ watch }) => listedName(watch));
    return { ...alarmsOf(watched, this.setup.name, limit), keys: keys.keys.size, hasGrown, isUnsettled, lackingPast };
  }

  alarms(): Episode[] {
    return [...this.partitions.keys()].flatMap((partition) => this.open(partition, Number.POSITIVE_INFINITY).longest);
  }

  newestTimes(): NewestTimes {
    const timesOf = ({ keys: { keys, clocks }, held }: WatchedPartition) => {
      const judged = Array.from({ length: keys.size }, (_, id): KeyTime => [keys.textOf(id), clocks.newestOf(id)]);
      const times = new Map(judged.filter(([, time]) => !Number.isNaN(time)));
      for (const [key, time] of held ? timesHeld(held) : []) if (!(times.get(key)! >= time)) times.set(key, time);
      return [...times];
    };
    return [...this.partitions].map(([partition, watched]) => [partition, timesOf(watched)]);
  }

  opened(table: EpisodeTable, slot: number, row: number): void {
    table.position[slot] = this.batch.positionOf(row);
    table.part[slot] = this.readings.part[row]!;
  }

  counts(tracker: Tracker, slot: number, row: number): void {
    // The clock ripens a silence with no reading of its key.
    if (tracker.silence) this.current.keys.touch(tracker.table.key[slot]!);
    if (this.setup.emitsEvents) this.emit(tracker, slot, row);
  }

  closed(tracker: Tracker, slot: number, row: number, reason: CloseReason): void {
    if (this.setup.emitsEvents) this.emit(tracker, slot, row, reason);
  }

  private partitionOf(partition: number): WatchedPartition {
    if (!this.partitions.has(partition)) this.restore(partition, []);
    return this.partitions.get(partition)!;
  }

  private take(batch: Batch): void {
    const { readings, current, groupsToFill } = this;
    const { held } = current;
    let from = 0;
    if (held) {
      readings.take(batch, groupsToFill);
      const head = readings.copy(batch, 0, Math.min(batch.length, ASKED_ROWS));
      this.followHeld({ ...held, readings: [...held.readings, ...head], quiet: [] }, true);
      if (head.length === batch.length) return;
      from = head.length - (current.held?.readings.length ?? 0);
    }
    readings.take(batch, groupsToFill);
    const to = this.follow(batch, from, true);
    const rest = readings.copy(batch, to, batch.length);
    current.held =
      rest.length > 0 ? { readings: rest, isFile: batch.byteAddressed, waitedMs: 0, quiet: [] } : undefined;
    if (current.held && mustRelease(current.held)) this.followHeld(current.held, false);
  }

  private get groupsToFill(): KeyTable | undefined {
    return this.rule!.hasGroups ? undefined : this.rule!.keys;
  }

  private followHeld(held: Held, mayWait: boolean): void {
    const { batch, current } = this;
    const own = batchOfHeld(held);
    this.rule!.identify(own);
    route(own, this.rule!);
    this.readings.take(own, this.groupsToFill, held.readings);
    [this.batch, this.released] = [own, this.released + this.reached];
    const to = this.follow(own, 0, mayWait && !mustRelease(held));
    [this.batch, this.released, this.reached] = [batch, this.released + to, 0];
    const waitedMs = to === 0 ? held.waitedMs : 0;
    current.held = to < own.length ? { ...held, readings: held.readings.slice(to), waitedMs } : undefined;
  }

  /** Takes the readings at hand through the watches. Returns the row at which they wait, or else the batch's length. */
  private follow(batch: Batch, first: number, mayWait: boolean): number {
    const { readings, current } = this;
    const trackers = [...current.trackers.values()];
    const hearsRejected = trackers.some(({ silence }) => silence);
    this.reached = first;
    do {
      const from = this.reached;
      const to = readings.identify(batch, from, current, hearsRejected, mayWait);
      for (const [index, tracker] of trackers.entries()) {
        tracker.table.reserve(current.keys.keys.size);
        tracker.track(readings.forWatch(index), from, to);
      }
      this.reached = to;
    } while (this.reached < batch.length && !readings.isWaiting);
    return this.reached;
  }

  private pass({ idleMs, moved = [], isSettled, past, retired, hasEnded }: Meanwhile): void {
    const { current } = this;
    const { keys, held } = current;
    const quiet = [...(held?.quiet ?? []), idleMs ?? 0];
    if (held) {
      current.held = { ...held, quiet, waitedMs: held.waitedMs + (idleMs ?? 0) };
      if (idleMs !== undefined && !mustRelease(current.held)) return;
      this.followHeld(held, false);
    }
    for (const [key, time] of moved) {
      const id = keys.idOfText(key);
      if (!(keys.clocks.newestOf(id) < time)) continue;
      current.closeKey(id, 'moved');
      keys.clocks.set(id, Number.NaN);
      keys.touch(id);
    }
    if (isSettled) current.settle();
    if (past?.revision === this.revision) takeUpPast(current, past.found, this.batch.next);
    if (retired) this.retire(new Set(retired));
    for (const tracker of current.trackers.values()) {
      if (hasEnded) tracker.end();
      else for (const ms of quiet) tracker.wait(ms);
    }
  }

  private retire(alarmIds: Set<string>): void {
    const { current } = this;
    const names = namesOf(current, this.setup.name);
    for (const tracker of current.trackers.values()) {
      if (!tracker.silence) continue;
      tracker.forEachAlarm((slot) => {
        const numbers = numbersOf(tracker, slot, current.partition);
        if (!alarmIds.has(factsOf(numbers, names).id)) return;
        current.closeKey(numbers.key, 'retired');
        current.keys.touch(numbers.key);
      });
    }
  }

  private emit(tracker: Tracker, slot: number, cause: number, reason?: CloseReason): void {
    const { batch, current, setup, reached, revision } = this;
    const row = cause === NONE ? reached : cause;
    const offset = row < batch.length ? batch.positionOf(row) : batch.next;
    const occasion = { start: tracker.table.start[slot]!, reason, offset, revision, pageUrl: setup.pageUrl };
    const event = eventOf(numbersOf(tracker, slot, current.partition), namesOf(current, setup.name), occasion);
    this.events.push({ row: this.released + row, event, key: current.keys.keys.bytesOf(tracker.table.key[slot]!) });
  }

  /** In the order of their causes, so that it does not depend on where batches end. */
  private writeEvents(): Batch {
    const { written, batch } = this;
    const { data } = written;
    written.clear();
    [written.partition, written.next] = [batch.partition, batch.next];
    for (const { event, key } of this.events.splice(0).sort((one, other) => one.row - other.row)) {
      const keyStart = data.size;
      data.writeBytes(key);
      const start = data.size;
      data.writeText(JSON.stringify(event));
      const message = written.messages.add(start, data.size, event.offset, Number.NaN);
      const time = (event.start ?? Number.NaN) + event.durationMs;
      const row = written.addRow(message, start, data.size, keyStart, start, 0, 0, time);
      written.value[row] = event.extreme ?? Number.NaN;
    }
    return written;
  }
}

/** The episodes that a pipeline has committed, to be looked at. */
export function savedEpisodes(saved: Progress, name: string) {
  const partitions = [...new Set(Object.keys(saved.episodes).map((key) => Number.parseInt(key, 10)))];
  const episodes = new LiveEpisodes({
    name,
    formulas: new Formulas({ read: {} }),
    bands: [],
    total: 0,
    emitsEvents: false,
  });
  restoreState(episodes, saved.episodes, partitions);
  return { episodes, partitions };
}

/** The open episodes of saved checkpoints, as summaries show them. An idle partition sends no summary. */
export function openEpisodesIn(saved: Progress, pipeline: string, limit?: number): Summary['episodes'] {
  const { episodes, partitions } = savedEpisodes(saved, pipeline);
  return Object.fromEntries(partitions.map((partition) => [partition, episodes.open(partition, limit)]));
}
