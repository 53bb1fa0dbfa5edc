import { MAX_MUTES, type Mute, type MuteRequest } from '../../../shared/alarms.ts';
import { MAX_SHOWN_BYTES } from '../../../shared/protocol.ts';
import type { Rule } from '../../../shared/rule.ts';
import type { Episode } from '../../../shared/status.ts';
import { watchesOf } from '../../../shared/watch.ts';
import { InvalidSettings, type Mistake, SidestreamError } from '../../base/errors.ts';

/** As epoch milliseconds these are the years 1973 and 5138. Today in seconds lies below, and in microseconds above. */
const [LEAST_MS, GREATEST_MS] = [1e11, 1e14];

export type MuteSubject = Pick<Episode, 'key' | 'group' | 'watch'>;

/** The mutes that are in force at one moment. */
export class Mutes {
  readonly list: Mute[];
  /** When the first of them ends. */
  readonly until: number;
  /** By key, or else by group, so that an alarm is compared with few of them. */
  private readonly index = new Map<string | undefined, Mute[]>();

  constructor(all: Iterable<Mute>, now: number) {
    this.list = [...all].filter(({ until }) => until > now);
    this.until = Math.min(...this.list.map(({ until }) => until));
    for (const mute of this.list) {
      const name = mute.key ?? mute.group;
      this.index.set(name, [...(this.index.get(name) ?? []), mute]);
    }
  }

  cover(episode: MuteSubject): boolean {
    if (this.list.length === 0) return false;
    // An event has the whole key, and a listed alarm only what is shown of it.
    const [key, group, watch] = [episode.key.slice(0, MAX_SHOWN_BYTES), episode.group ?? '', episode.watch ?? ''];
    const matches = (mute: Mute) =>
      (mute.key ?? key) === key && (mute.group ?? group) === group && (mute.watch ?? watch) === watch;
    return [key, group, undefined].some((name) => this.index.get(name)?.some(matches));
  }
}

function faultOfEnd(until: number): string | undefined {
  if (until < LEAST_MS || until > GREATEST_MS) return 'Give it in epoch milliseconds, not in seconds or another unit';
  const now = new Date();
  return until <= now.getTime() ? `That time has passed. It is ${now.toISOString()} on the server` : undefined;
}

/** Refuses a mute that could never match, as its maker would count on it. A key or a group may be yet to come. */
export function checkMute({ until, watch, group }: MuteRequest, rule: Rule, hasGroups: boolean, count: number): void {
  const mistakes: Mistake[] = [];
  const endFault = faultOfEnd(until);
  if (endFault) mistakes.push({ path: ['until'], message: endFault });
  const names = watchesOf(rule).map(({ name = '' }) => name);
  if (watch !== undefined && !names.includes(watch)) {
    const remedy = names.some(Boolean) ? `Choose one of ${names.join(', ')}` : 'Leave it out';
    mistakes.push({ path: ['watch'], message: `The rule has no watch of this name. ${remedy}` });
  }
  if (group !== undefined && !hasGroups)
    mistakes.push({ path: ['group'], message: 'The pipeline has no read.group. Leave it out' });
  if (mistakes.length > 0) throw new InvalidSettings(mistakes, 'invalid_request');
  if (count >= MAX_MUTES) {
    const message = `There are already ${MAX_MUTES} mutes. End some, or mute a whole group or watch in their place.`;
    throw new SidestreamError('conflict', 'too_many_mutes', message);
  }
}
