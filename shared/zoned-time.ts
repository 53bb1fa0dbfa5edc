import { DEFAULT_ZONE } from './read-defaults.ts';
import { DAY_MS } from './time-units.ts';

const OUT_OF_RANGE = 'out of range';
const MAX_REMEMBERED_DAYS = 10_000;

function millisecondsOf(offset: string): number {
  const [hours = 0, minutes = 0, seconds = 0] = offset.slice(1).split(':').map(Number);
  return (offset.startsWith('-') ? -1000 : 1000) * (hours * 3600 + minutes * 60 + seconds);
}

/** Times by the clocks of one IANA zone. A wall time is counted in milliseconds as if it were UTC. */
export class Zone {
  private readonly offsetFormat: Intl.DateTimeFormat | undefined;
  private readonly offsetsByDay = new Map<number, number>();

  /** Throws a RangeError if there is no such zone. */
  constructor(readonly name: string) {
    // UTC needs no zone data, which is slow to load.
    if (name !== 'UTC')
      this.offsetFormat = new Intl.DateTimeFormat('en-US', { timeZone: name, timeZoneName: 'longOffset' });
  }

  /** `+01:00`. Before zones were agreed on, it may have seconds. */
  offsetText(epochMs: number): string {
    const time = new Date(epochMs);
    return (time.toJSON() && this.offsetFormat?.format(time).split('GMT')[1]) || '+00:00';
  }

  /** Milliseconds ahead of UTC. `Intl` is slow, so it is asked once for a whole day unless the clocks change in it. */
  offsetAt(epochMs: number): number {
    const day = Math.floor(epochMs / DAY_MS);
    const offset = this.offsetAtStartOf(day);
    return offset === this.offsetAtStartOf(day + 1) ? offset : millisecondsOf(this.offsetText(epochMs));
  }

  wallOf(epochMs: number): number {
    return epochMs + this.offsetAt(epochMs);
  }

  /** They differ in an hour that is shown twice. A wall time that is skipped moves on by as much as the clocks do. */
  instantsOf(wall: number): [first: number, last: number] {
    const candidates = [wall - this.offsetAt(wall - DAY_MS), wall - this.offsetAt(wall + DAY_MS)];
    const [first = candidates[0]!, last = first] = candidates.filter((instant) => this.wallOf(instant) === wall);
    return [first, last];
  }

  /** `2014-02-19 14:02:54.250` */
  readonly fineDateTime = (epochMs: number) => this.cut(epochMs, 0, -1);
  /** `2014-02-19 14:02:54` */
  readonly dateTime = (epochMs: number) => this.cut(epochMs, 0, -5);
  /** `14:02:54.250` */
  readonly fineClock = (epochMs: number) => this.cut(epochMs, -13, -1);
  /** `14:02:54` */
  readonly clock = (epochMs: number) => this.cut(epochMs, -13, -5);

  /** The time of day for today, and with its date otherwise, so that an old reading never passes for a new one. */
  readonly time = (epochMs: number, now = Date.now()) =>
    Math.floor(this.wallOf(epochMs) / DAY_MS) === Math.floor(this.wallOf(now) / DAY_MS)
      ? this.fineClock(epochMs)
      : this.dateTime(epochMs);

  private cut(epochMs: number, from: number, to: number): string {
    const iso: string | null = new Date(this.wallOf(epochMs)).toJSON();
    return iso?.replace('T', ' ').slice(from, to) ?? OUT_OF_RANGE;
  }

  private offsetAtStartOf(day: number): number {
    const { offsetsByDay } = this;
    if (offsetsByDay.size > MAX_REMEMBERED_DAYS) offsetsByDay.clear();
    if (!offsetsByDay.has(day)) offsetsByDay.set(day, millisecondsOf(this.offsetText(day * DAY_MS)));
    return offsetsByDay.get(day)!;
  }
}

/** `2024-03-01 00:00:00 +01:00`: by the clock of the zone that times are read in, whatever the viewer's own. */
export function formatZonedTime(epochMs: number, name = DEFAULT_ZONE): string {
  const zone = new Zone(name);
  const text = zone.fineDateTime(epochMs).replace(/\.000$/, '');
  return text === OUT_OF_RANGE ? text : `${text} ${name === 'UTC' ? name : zone.offsetText(epochMs)}`;
}
