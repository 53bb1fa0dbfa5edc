import { type CloseReason, type EpisodeEvent, MAX_OPEN_EPISODES } from '../../shared/episode-event.ts';
import { MAX_SHOWN_BYTES } from '../../shared/protocol.ts';
import type { Episode, OpenEpisodes } from '../../shared/status.ts';
import { Top } from '../base/top.ts';
import { Batch, REJECTED } from '../model/batch.ts';
import { type PartitionState, type Progress, restoreState, type StateParts } from '../model/checkpoint.ts';
import { doubtOf, ODD } from '../model/clocks.ts';
import { decodeEpisodes, EpisodeTable, encodeEpisodes, type WatchedEpisodes } from '../model/episode-table.ts';
import { type EpisodeListener, episodeId, SHOWN_OPEN_EPISODES, trackEpisodes } from '../model/episodes.ts';
import { KeyState } from '../model/key-state.ts';
import { KeyTable } from '../model/key-table.ts';
import type { CompiledRule } from '../model/route.ts';
import type { Summary } from '../model/summary.ts';
import { SavedKeys } from './saved-keys.ts';

/** For each partition. The next time of a key that has been forgotten is its first. */
export const MAX_CLOCKS = 200_000;

const NO_WATCH = '';
const NOTHING_OPEN: OpenEpisodes = { count: 0, longest: [], limitReached: false };

interface PartitionEpisodes extends WatchedEpisodes {
  partition: number;
  unsaved: boolean;
  shown: OpenEpisodes | undefined;
}

/** All are made here, as objects of one layout keep V8 from compiling the loops again and again. */
function ofPartition(partition: number, { band, table, keys }: WatchedEpisodes, unsaved = false): PartitionEpisodes {
  return { band, table, keys, partition, unsaved, shown: undefined };
}

/** Follows the episodes of a worker's partitions, and turns them into events. */
export class LiveEpisodes implements EpisodeListener, PartitionState {
  readonly clocks = new SavedKeys(() => new KeyState({ hasClock: true, names: [] }, MAX_CLOCKS));
  private readonly partitions = new Map<number, PartitionEpisodes>();
  private readonly events = new Batch();
  private keys = new KeyTable();
  private time = new Float64Array(0);
  private part = new Int32Array(0);
  private step = new Float64Array(0);
  private clockIds = new Int32Array(0);

  // What is being tracked, for the listener's methods.
  private batch = this.events;
  private current!: PartitionEpisodes;
  private revision = 0;

  constructor(
    private readonly pipelineName: string,
    private readonly emitsEvents: boolean,
  ) {}

  restore(partition: number, parts: StateParts): void {
    const bytes = parts[0]?.[1];
    if (!bytes) this.partitions.delete(partition);
    else this.partitions.set(partition, ofPartition(partition, decodeEpisodes(bytes, this.keys)));
  }

  /** Moves every partition to another key table, so that not even an idle one keeps the old table alive. */
  useKeys(keys: KeyTable): void {
    if (keys === this.keys) return;
    this.keys = keys;
    for (const episodes of this.partitions.values())
      Object.assign(episodes, decodeEpisodes(encodeEpisodes(episodes), keys));
  }

  /** Takes a batch that `rule` has routed, and returns its events, if there are any, in a batch that is reused. */
  track(batch: Batch, rule: CompiledRule, revision: number): Batch | undefined {
    this.useKeys(rule.keys);
    const { partition } = batch;
    const band = rule.rule.watch?.band ?? NO_WATCH;
    const known = this.partitions.get(partition);
    if (band === NO_WATCH && !known?.band) return undefined;

    this.batch = batch;
    this.revision = revision;
    this.events.clear();
    this.events.partition = partition;
    this.events.next = batch.next;

    if (known?.band === band) {
      this.current = known;
    } else {
      if (known) this.closeAll(known, band === NO_WATCH ? 'watch_removed' : 'band_changed');
      this.current = ofPartition(partition, { band, table: new EpisodeTable(), keys: rule.keys }, known !== undefined);
      this.partitions.set(partition, this.current);
    }
    if (band !== NO_WATCH) this.follow(batch, rule);
    return this.events.length > 0 ? this.events : undefined;
  }

  /** 41 bytes and a key for each open episode, so up to several megabytes. */
  changes(partition: number): StateParts {
    const episodes = this.partitions.get(partition);
    if (!episodes?.unsaved) return [];
    episodes.unsaved = false;
    return [[0, encodeEpisodes(episodes)]];
  }

  open(partition: number): OpenEpisodes {
    const episodes = this.partitions.get(partition);
    if (!episodes) return NOTHING_OPEN;
    episodes.shown ??= this.show(episodes);
    return episodes.shown;
  }

  mayOpen(): boolean {
    return this.current.table.size < MAX_OPEN_EPISODES;
  }

  opened(slot: number, row: number): void {
    this.current.table.position[slot] = this.batch.positionOf(row);
    this.current.table.part[slot] = this.part[row]!;
  }

  counts(slot: number, row: number): void {
    if (this.emitsEvents) this.emit(this.current, slot, this.batch.positionOf(row));
  }

  closed(slot: number, row: number): void {
    if (this.emitsEvents) this.emit(this.current, slot, this.batch.positionOf(row), 'recovered');
  }

  private follow(batch: Batch, rule: CompiledRule): void {
    rule.keys.identify(batch);
    this.fillTimesAndParts(batch);
    this.fillSteps(batch);
    const { length, key, group, value, band } = batch;
    const { time, step, current } = this;
    if (!trackEpisodes({ length, key, group, time, step, value, band }, rule, current.table, this)) return;
    current.unsaved = true;
    current.shown = undefined;
  }

  private fillTimesAndParts(batch: Batch): void {
    const { length, message, byteAddressed } = batch;
    if (this.time.length < length) {
      this.time = new Float64Array(message.length);
      this.part = new Int32Array(message.length);
      this.step = new Float64Array(message.length);
      this.clockIds = new Int32Array(message.length);
    }
    const { time, part } = this;
    for (let row = 0; row < length; row++) {
      time[row] = batch.timeOf(row);
      part[row] = !byteAddressed && row > 0 && message[row] === message[row - 1] ? part[row - 1]! + 1 : 0;
    }
  }

  /** See `Clocks.advance`. */
  private fillSteps(batch: Batch): void {
    const { step, clockIds } = this;
    const { length, time, band } = batch;
    const state = this.clocks.of(batch.partition);
    if (!batch.hasTimeField()) return void step.fill(Number.NaN, 0, length);
    for (let row = 0; row < length; ) {
      const end = state.identify(batch, row, length, clockIds);
      for (const { clocks } = state; row < end; row++)
        step[row] =
          band[row] === REJECTED ? ODD : clocks.step(clockIds[row]!, time[row]!, doubtOf(batch, row, time[row]!));
    }
  }

  private closeAll(episodes: PartitionEpisodes, reason: CloseReason): void {
    if (!this.emitsEvents) return;
    const { messages, next } = this.batch;
    const cutover = messages.length > 0 ? messages.position[0]! : next;
    episodes.table.forEachCounting((slot) => this.emit(episodes, slot, cutover, reason));
  }

  private idOf({ partition, table }: PartitionEpisodes, slot: number): string {
    return episodeId(this.pipelineName, partition, table.position[slot]!, table.part[slot]!);
  }

  private emit(episodes: PartitionEpisodes, slot: number, offset: number, reason?: CloseReason): void {
    const { table, keys, band, partition } = episodes;
    const event: EpisodeEvent = {
      id: this.idOf(episodes, slot),
      event: reason ? 'closed' : 'opened',
      reason,
      pipeline: this.pipelineName,
      key: keys.textOf(table.key[slot]!),
      band,
      start: table.start[slot]!,
      durationMs: table.durationMs[slot]!,
      extreme: table.extreme[slot]!,
      partition,
      offset,
      revision: this.revision,
    };
    const { events } = this;
    const { data } = events;
    const keyStart = data.size;
    keys.writeKey(table.key[slot]!, data);
    const start = data.size;
    data.writeText(JSON.stringify(event));
    const row = events.addRow(events.messages.add(start, data.size, offset, Number.NaN), start, data.size);
    events.keyStart[row] = keyStart;
    events.keyEnd[row] = start;
    events.time[row] = table.start[slot]! + event.durationMs;
    events.value[row] = event.extreme;
  }

  private show(episodes: PartitionEpisodes): OpenEpisodes {
    const { table, keys, band, partition } = episodes;
    const top = new Top<number>(SHOWN_OPEN_EPISODES, (one, other) => table.durationMs[other]! - table.durationMs[one]!);
    let count = 0;
    table.forEachCounting((slot) => {
      count++;
      top.add(slot);
    });
    const longest = top.best().map(
      (slot): Episode => ({
        id: this.idOf(episodes, slot),
        key: keys.textOf(table.key[slot]!).slice(0, MAX_SHOWN_BYTES),
        band,
        partition,
        start: table.start[slot]! || 0,
        durationMs: table.durationMs[slot]!,
        extreme: table.extreme[slot]!,
        open: true,
      }),
    );
    return { count, longest, limitReached: table.size >= MAX_OPEN_EPISODES };
  }
}

/** The open episodes of saved checkpoints, as summaries show them. An idle partition sends no summary. */
export function openEpisodesIn(saved: Progress, pipeline: string): Summary['episodes'] {
  const partitions = Object.keys(saved.episodes).map(Number);
  const episodes = new LiveEpisodes(pipeline, false);
  restoreState(episodes, saved.episodes, partitions);
  return Object.fromEntries(partitions.map((partition) => [partition, episodes.open(partition)]));
}
