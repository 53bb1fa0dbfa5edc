// What the manual says of watches, worked out record by record for the plant's fields, with none of the engine's code.
import { durationMs } from '../../shared/duration.ts';
import type { EpisodeEvent } from '../../shared/episode-event.ts';
import type { PublishedRevision, Watch } from '../../shared/rule.ts';
import { DAY_MS } from '../../shared/time-units.ts';
import type { Stored } from '../support/judge.ts';

type Source = Pick<Stored, 'partition' | 'offset' | 'value'>[];
type Revision = Pick<PublishedRevision, 'threshold' | 'groups' | 'watch' | 'cutovers'>;
type Reading = { device: string; type: string; ts: number; temperature: number } & Record<string, unknown>;

export type Event = Pick<EpisodeEvent, 'id' | 'event' | 'reason' | 'watch' | 'key' | 'start'> &
  Partial<Pick<EpisodeEvent, 'durationMs' | 'offset'>>;

interface Episode extends Pick<Event, 'id' | 'watch' | 'key'> {
  start: number;
  /** The time of the newest reading that it has judged. */
  end: number;
  counts: boolean;
  /** That reading, and the revision that judged it. */
  last?: { reading: Reading; revision: Revision };
}

const watchesIn = ({ watch = [] }: Revision) => [watch].flat();
const limitOf = (limit: Watch['above'], { type }: Reading) => (typeof limit === 'object' ? limit[type] : limit);

/** Undefined where the watch skips the reading. The only band is `high`, and an expression is one field. */
function testsOf(watch: Watch, revision: Revision, reading: Reading) {
  const value = reading[watch.when ?? watch.value ?? 'temperature'];
  if (value === undefined || (watch.unless && reading[watch.unless])) return undefined;
  if (watch.when) return { enters: value === true, leaves: value === false };
  const threshold = Number(revision.groups?.[reading.type] ?? revision.threshold);
  const [above, below] = [watch.band ? threshold : limitOf(watch.above, reading), limitOf(watch.below, reading)];
  if (above !== undefined) return { enters: Number(value) > above, leaves: Number(value) <= above - watch.deadband };
  if (below !== undefined) return { enters: Number(value) < below, leaves: Number(value) >= below + watch.deadband };
  return undefined;
}

class Partition {
  readonly events: Event[] = [];
  private readonly open = new Map<string, Episode>();
  private readonly newest = new Map<string, number>();
  private clock = Number.NEGATIVE_INFINITY;
  private revision!: Revision;

  constructor(private readonly idPrefix: string) {}

  cutOver(revision: Revision, offset: number): void {
    this.revision = revision;
    for (const episode of this.open.values()) {
      if (!watchesIn(revision).some(({ name }) => name === episode.watch)) this.close(episode, offset, 'watch_removed');
    }
  }

  read(reading: Reading, offset: number): void {
    const { device: key, ts, temperature } = reading;
    // No clock of the plant ever really jumps, so a time is odd if it has just booted or has stepped back.
    const isSound = typeof temperature === 'number' && ts >= (this.newest.get(key) ?? DAY_MS);
    if (isSound) {
      this.newest.set(key, ts);
      this.clock = Math.max(this.clock, ts);
    }
    for (const watch of watchesIn(this.revision)) {
      if (watch.silent) this.noteLife(watch, key, isSound ? ts : this.clock, offset);
      else if (isSound && watch.stuck) this.compare(watch, reading, offset);
      else if (isSound) this.judge(watch, reading, offset);
    }
  }

  /** Counts the silences that have lasted long enough, once the clock has run on for so long. */
  end(idleMs: number): void {
    for (const episode of this.open.values()) {
      const { silent } = watchesIn(this.revision).find(({ name }) => name === episode.watch)!;
      if (silent) this.ripen(episode, this.clock + idleMs, silent);
    }
  }

  private judge(watch: Watch, reading: Reading, offset: number): void {
    const tests = testsOf(watch, this.revision, reading);
    let episode = this.episodeOf(watch, reading.device);
    if (tests?.enters) episode ??= this.begin(watch, reading.device, reading.ts, offset);
    if (!tests || !episode) return;
    this.ripen(episode, reading.ts, watch.hold, offset);
    if (tests.leaves) {
      const before = episode.last!.revision;
      const watchBefore = watchesIn(before).find(({ name }) => name === watch.name)!;
      this.close(episode, offset, testsOf(watchBefore, before, reading)!.leaves ? 'recovered' : 'rule_changed');
    }
    episode.last = { reading, revision: this.revision };
  }

  private compare(watch: Watch, reading: Reading, offset: number): void {
    const run = this.episodeOf(watch, reading.device);
    if (run && run.last!.reading.temperature === reading.temperature) {
      this.ripen(run, reading.ts, watch.stuck!, offset);
      return;
    }
    if (run) this.close({ ...run, end: reading.ts }, offset, 'recovered');
    this.begin(watch, reading.device, reading.ts, offset).last = { reading, revision: this.revision };
  }

  private noteLife(watch: Watch, key: string, time: number, offset: number): void {
    const silence = this.episodeOf(watch, key);
    if (silence) {
      this.ripen(silence, this.clock, watch.silent!);
      this.close({ ...silence, end: time }, offset, 'recovered');
    }
    this.begin(watch, key, time, offset);
  }

  private episodeOf({ name }: Watch, key: string): Episode | undefined {
    return this.open.get(`${name} ${key}`);
  }

  private begin({ name }: Watch, key: string, start: number, offset: number): Episode {
    const episode = { id: `${this.idPrefix}:${offset}:${name}`, watch: name!, key, start, end: start, counts: false };
    this.open.set(`${name} ${key}`, episode);
    return episode;
  }

  /** A silence has no offset, since it may begin to count between any two records. */
  private ripen(episode: Episode, time: number, hold: string, offset?: number): void {
    const { id, watch, key, start, counts } = episode;
    episode.end = time;
    if (counts || time - start < durationMs(hold)) return;
    episode.counts = true;
    const cause = offset === undefined ? {} : { offset, durationMs: time - start };
    this.events.push({ id, event: 'opened', watch, key, start, ...cause });
  }

  private close({ id, watch, key, start, end, counts }: Episode, offset: number, reason: Event['reason']): void {
    if (counts) this.events.push({ id, event: 'closed', watch, key, start, offset, durationMs: end - start, reason });
    this.open.delete(`${watch} ${key}`);
  }
}

/** The events that a pipeline owes for these records, after its partitions have been idle for `idleMs`. */
export function eventsByHand(pipeline: string, source: Source, revisions: Revision[], idleMs = 0): Event[] {
  return [...new Set(source.map(({ partition }) => partition))].flatMap((number) => {
    const partition = new Partition(`${pipeline}:${number}`);
    const due = revisions.flatMap((revision) =>
      revision.cutovers.filter((cutover) => cutover.partition === number).map(({ offset }) => ({ revision, offset })),
    );
    const cutOverUpTo = (position: number) => {
      for (; due[0] && due[0].offset <= position; due.shift()) partition.cutOver(due[0].revision, due[0].offset);
    };
    for (const { offset, value } of source.filter((record) => record.partition === number)) {
      cutOverUpTo(offset);
      partition.read(JSON.parse(value!), offset);
    }
    cutOverUpTo(Number.POSITIVE_INFINITY);
    partition.end(idleMs);
    return partition.events;
  });
}

export const NO_EVENT_FLAWS = { missing: [], repeated: [], invented: [], wrong: [], outOfOrder: [] };

/** Compares a topic's events, in the order of its offsets, with those that are owed. */
export function auditEvents(written: Event[], owed: Event[]): Record<keyof typeof NO_EVENT_FLAWS, unknown[]> {
  const nameOf = ({ id, event }: Pick<Event, 'id' | 'event'>) => `${id} ${event}`;
  const owedByName = new Map(owed.map((event) => [nameOf(event), event]));
  const flaws: ReturnType<typeof auditEvents> = structuredClone(NO_EVENT_FLAWS);
  const seen = new Set<string>();
  for (const event of written) {
    const expected = owedByName.get(nameOf(event));
    if (!expected) flaws.invented.push(event);
    else if (seen.has(nameOf(event))) flaws.repeated.push(event);
    else if (Object.entries(expected).some(([field, value]) => event[field as keyof Event] !== value))
      flaws.wrong.push({ event, expected });
    if (event.event === 'opened' && seen.has(nameOf({ ...event, event: 'closed' }))) flaws.outOfOrder.push(event);
    seen.add(nameOf(event));
  }
  return { ...flaws, missing: owed.filter((event) => !seen.has(nameOf(event))) };
}
