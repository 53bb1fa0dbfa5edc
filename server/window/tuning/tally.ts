// Compares the alarms of a watch with incidents.

import type { Figures, Incident } from '../../../shared/tuning.ts';
import { firstIndex } from '../../base/arithmetic.ts';
import type { Window } from '../window.ts';

const ANY_KEY = -1;

/** The incidents that concern a window, earliest first. */
export class Incidents {
  private readonly keys: number[];
  /** The latest end among each incident and those before it. */
  private readonly reach: number[];

  private constructor(
    readonly list: Incident[],
    /** One that an incident has and no reading, most likely by mistake. */
    readonly unknownKey: string | undefined,
    idOf: (key: string) => number,
  ) {
    let latest = Number.NEGATIVE_INFINITY;
    this.keys = list.map(({ key }) => (key === undefined ? ANY_KEY : idOf(key)));
    this.reach = list.map(({ to }) => (latest = Math.max(latest, to)));
  }

  /** Leaves out those at other times, and those of the keys that `only` or `group` has left out. */
  static async in(window: Window, all: Incident[], signal: AbortSignal): Promise<Incidents> {
    const { covered, filter } = window;
    const idOf = (key: string) => window.keys.idOfText(key);
    const timely = all.filter(({ from, to }) => covered.from !== null && to >= covered.from && from <= covered.to!);
    const absent = new Set(timely.flatMap(({ key }) => (key === undefined ? [] : idOf(key))));
    if (absent.size > 0)
      for await (const { keys } of window.keysByPiece(signal)) for (const key of keys) absent.delete(key);
    const isAbsent = ({ key }: Incident) => key !== undefined && absent.has(idOf(key));
    const list = filter.only || filter.group !== undefined ? timely.filter((each) => !isAbsent(each)) : timely;
    list.sort((one, other) => one.from - other.from);
    return new Incidents(list, list.find(isAbsent)?.key, idOf);
  }

  /** The indexes of those that an alarm of this key catches at this time. */
  at(key: number, time: number): number[] {
    const { list, keys, reach } = this;
    const found: number[] = [];
    for (let at = firstIndex(list.length, (each) => list[each]!.from > time) - 1; at >= 0 && reach[at]! >= time; at--)
      if (list[at]!.to >= time && (keys[at] === ANY_KEY || keys[at] === key)) found.push(at);
    return found;
  }
}

export function medianOf(numbers: number[]): number | null {
  const sorted = Float64Array.from(numbers).sort();
  return sorted.length === 0 ? null : (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2;
}

/** The alarms of one watch. */
export class Tally {
  alarms = 0;
  falseAlarms = 0;
  /** By the index of an incident: the time of its first alarm. */
  readonly caught = new Map<number, number>();

  constructor(readonly incidents: Incidents) {}

  /** Returns whether the alarm is false. */
  add(key: number, time: number): boolean {
    const within = this.incidents.at(key, time);
    this.alarms++;
    if (within.length === 0) this.falseAlarms++;
    for (const index of within) this.caught.set(index, Math.min(time, this.caught.get(index) ?? time));
    return within.length === 0;
  }

  figures(): Figures {
    const { alarms, falseAlarms, caught } = this;
    const { list } = this.incidents;
    const delayMs = medianOf(Array.from(caught, ([index, at]) => at - list[index]!.from));
    return { alarms, caught: caught.size, missed: list.length - caught.size, falseAlarms, delayMs };
  }
}
