// From what a wall clock shows to an instant. A wall time is counted in milliseconds as if it were UTC.

import { DEFAULT_ZONE } from '../../shared/read-defaults.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../shared/time-units.ts';
import { luxon, memoized } from './luxon.ts';

/** A zone that uses each abbreviation, and the hours ahead of UTC that it then stands for. */
const ABBREVIATIONS: Record<string, Record<string, number>> = {
  WET: { 'Europe/Lisbon': 0 },
  WEST: { 'Europe/Lisbon': 1 },
  BST: { 'Europe/London': 1, 'Asia/Dhaka': 6 },
  CET: { 'Europe/Berlin': 1 },
  CEST: { 'Europe/Berlin': 2 },
  MEZ: { 'Europe/Berlin': 1 },
  MESZ: { 'Europe/Berlin': 2 },
  EET: { 'Europe/Athens': 2 },
  EEST: { 'Europe/Athens': 3 },
  MSK: { 'Europe/Moscow': 3 },
  SAST: { 'Africa/Johannesburg': 2 },
  IST: { 'Asia/Kolkata': 5.5, 'Europe/Dublin': 1, 'Asia/Jerusalem': 2 },
  HKT: { 'Asia/Hong_Kong': 8 },
  SGT: { 'Asia/Singapore': 8 },
  JST: { 'Asia/Tokyo': 9 },
  KST: { 'Asia/Seoul': 9 },
  AWST: { 'Australia/Perth': 8 },
  ACST: { 'Australia/Adelaide': 9.5 },
  ACDT: { 'Australia/Adelaide': 10.5 },
  AEST: { 'Australia/Sydney': 10 },
  AEDT: { 'Australia/Sydney': 11 },
  NZST: { 'Pacific/Auckland': 12 },
  NZDT: { 'Pacific/Auckland': 13 },
  AST: { 'America/Halifax': -4, 'Asia/Riyadh': 3 },
  ADT: { 'America/Halifax': -3 },
  EST: { 'America/New_York': -5, 'Australia/Brisbane': 10 },
  EDT: { 'America/New_York': -4 },
  CST: { 'America/Chicago': -6, 'Asia/Shanghai': 8, 'America/Havana': -5 },
  CDT: { 'America/Chicago': -5, 'America/Havana': -4 },
  MST: { 'America/Denver': -7, 'Asia/Kuala_Lumpur': 8 },
  MDT: { 'America/Denver': -6 },
  PST: { 'America/Los_Angeles': -8, 'Asia/Manila': 8 },
  PDT: { 'America/Los_Angeles': -7 },
  AKST: { 'America/Anchorage': -9 },
  AKDT: { 'America/Anchorage': -8 },
  HST: { 'Pacific/Honolulu': -10 },
};

/** What an abbreviation may stand for, as pairs of a zone and its hours ahead of UTC. */
export const meaningsOf = (name: string): [string, number][] =>
  Object.hasOwn(ABBREVIATIONS, name) ? Object.entries(ABBREVIATIONS[name]!) : [];

export const isZoneName = (name: string): boolean => name.includes('/') && luxon().IANAZone.isValidZone(name);

/** A zone's offsets in milliseconds, in January and in July. */
export const offsetsIn = (zone: string, year: number): number[] =>
  [1, 7].map((month) => luxon().DateTime.fromObject({ year, month }, { zone }).offset * MINUTE_MS);

const canonical = (timeZone: string) => new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone;

/** The meaning that an abbreviation has in a zone, or else on its continent. */
function meaningNear(zone: string | undefined, meanings: [string, number][]): [string, number] | undefined {
  if (zone === undefined) return undefined;
  const own = canonical(zone);
  const [continent] = own.split('/');
  return (
    meanings.find(([other]) => canonical(other) === own) ??
    meanings.find(([other]) => other.startsWith(`${continent}/`))
  );
}

type Clock = (wall: number) => number;

export class WallClocks {
  /**
   * Set by a time near the hour that a clock shows twice, and cleared by whoever takes note of it: by how much the
   * clock goes back, and where the time lies. See `NearChange`.
   */
  setBack = 0;
  side = 0;
  /** The instant of a wall time in the pipeline's zone. In the hour that is shown twice, it is the first. */
  readonly instantOf: Clock;
  private readonly named = memoized((name: string) => this.clockNamed(name));

  constructor(private readonly zone: string | undefined) {
    this.instantOf = this.clockIn(zone ?? DEFAULT_ZONE);
  }

  /** The instant of a wall time that names its zone, or NaN if the name does not tell which that is. */
  instantIn(name: string, wall: number): number {
    return Number.isNaN(wall) ? wall : this.named(name)(wall);
  }

  private clockNamed(name: string): Clock {
    const { zone } = this;
    if (isZoneName(name)) return this.clockIn(name);
    const meanings = meaningsOf(name);
    if (meanings.length === 0 && zone !== undefined) return this.instantOf;
    const [, hours = Number.NaN] = (meanings.length === 1 ? meanings[0] : meaningNear(zone, meanings)) ?? [];
    return (wall) => wall - hours * HOUR_MS;
  }

  private clockIn(zone: string): Clock {
    if (zone.toUpperCase() === 'UTC') return (wall) => wall;
    const offsetAt = memoized((time: number) => luxon().DateTime.fromMillis(time, { zone }).offset * MINUTE_MS);
    const offsetOnDay = memoized((day: number) => offsetAt(day * DAY_MS));
    const holds = (wall: number, offset: number) =>
      offsetAt(Math.floor((wall - offset) / MINUTE_MS) * MINUTE_MS) === offset;
    return (wall) => {
      if (Number.isNaN(wall)) return wall;
      const day = Math.floor(wall / DAY_MS);
      const before = offsetOnDay(day - 1);
      const after = offsetOnDay(day + 2);
      if (before === after) return wall - before;
      const [isBefore, isAfter] = [holds(wall, before), holds(wall, after)];
      const setBack = before - after;
      if (setBack > 0 && holds(wall + setBack, after) && holds(wall - setBack, before)) {
        this.setBack = setBack;
        this.side = Number(isAfter) - Number(isBefore);
      }
      return wall - (isAfter && !isBefore ? after : before);
    };
  }
}
