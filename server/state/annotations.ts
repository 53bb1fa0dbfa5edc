import type { Acknowledgement, Mute } from '../../shared/alarms.ts';
import { identityOf, withIncidentChanges } from '../../shared/incident-changes.ts';
import type { Episode } from '../../shared/status.ts';
import type { Incident, IncidentChanges } from '../../shared/tuning.ts';
import { areShortEnough, MAX_INCIDENTS } from '../../shared/tuning-defaults.ts';

/** Beyond this the oldest is dropped. Each key and watch has at most one. */
export const MAX_ACKNOWLEDGEMENTS = 100_000;
/** Beyond this the oldest is no longer known as retired. Its alarms stay closed. */
const MAX_RETIRED = 10_000;
/** Mutes that differ only by less than this in their end are one request that was sent twice. */
const REPEAT_MS = 5000;

/** What has at most one alarm at a time. */
type Subject = Pick<Episode, 'partition' | 'watch' | 'key'>;

type Timed = Pick<Episode, 'id' | 'start' | 'durationMs'>;

/** An alarm as it was when it was acknowledged. With `mayBeOlder`, its true beginning was still being looked for. */
type Acknowledged = Subject & Timed & { run: string; mayBeOlder?: boolean };

/** The silence for which a key was retired, as it was then. */
export type Retirement = Pick<Episode, 'start' | 'durationMs'>;

/** Whether a key was retired, and has had no record since. */
export const isOutOfService = (retirement: Retirement | undefined, lastSeen: number): boolean =>
  retirement !== undefined && lastSeen <= retirement.start;

export type Annotation =
  | { kind: 'acknowledge'; alarm: Acknowledged; acknowledgement: Acknowledgement }
  | { kind: 'unacknowledge'; alarm: Acknowledged }
  | ({ kind: 'retire'; key: string; signature?: Acknowledgement } & Retirement)
  | { kind: 'mute'; mute: Mute }
  | { kind: 'unmute'; mute: string }
  | { kind: 'incidents'; incidents: Incident[]; zone?: string }
  | { kind: 'incidentChanges'; changes: IncidentChanges; zone?: string };

const subjectOf = ({ partition, watch, key }: Subject) => `${partition}\n${watch}\n${key}`;

export function acknowledged({ id, partition, watch, key, start, durationMs }: Episode, run: string): Acknowledged {
  return { id, partition, watch, key, start, durationMs, run };
}

/**
 * An id is used again once the source has been replaced, so the start must agree too. A watcher's next run looks back to
 * another position, and may find the same alarm under another id. It is the same if their times overlap. Within a run,
 * looking back can only move its start back.
 */
function covers(earlier: Acknowledged, { id, start, durationMs }: Timed, run: string): boolean {
  if (id === earlier.id && start === earlier.start) return true;
  if (start + durationMs < earlier.start) return false;
  if (run !== earlier.run) return start <= earlier.start + earlier.durationMs;
  return earlier.mayBeOlder === true && start <= earlier.start;
}

/** What people have said of a pipeline's alarms. It follows from the rule log alone, so all instances agree. */
export class Annotations {
  /** Rises with every change. */
  version = 0;
  /** The `version` at which the incidents last changed. */
  incidentsVersion = 0;
  /** By id. Those that have ended stay until the next is made. */
  readonly mutes = new Map<string, Mute>();
  /** By key, oldest first. A later record puts it back in service. */
  readonly retired = new Map<string, Retirement>();
  incidents: Incident[] = [];
  /** By an incident's identity: the readings' zone when it was last saved, where that is known. */
  incidentZones = new Map<string, string | undefined>();
  /** The newest for each subject, oldest first. */
  private readonly acknowledgements = new Map<string, Annotation & { kind: 'acknowledge' }>();

  get hasAcknowledgements(): boolean {
    return this.acknowledgements.size > 0;
  }

  acknowledgementOf(alarm: Subject & Timed, run: string): Acknowledgement | undefined {
    const found = this.hasAcknowledgements ? this.acknowledgements.get(subjectOf(alarm)) : undefined;
    return found && covers(found.alarm, alarm, run) ? found.acknowledgement : undefined;
  }

  /** The mute that `mute` is, or repeats. */
  muteLike(mute: Mute): Mute | undefined {
    const parts = ['key', 'group', 'watch', 'author', 'note'] as const;
    return [...this.mutes.values()].find(
      (other) => Math.abs(other.until - mute.until) < REPEAT_MS && parts.every((part) => other[part] === mute[part]),
    );
  }

  /** What makes the same state in another log. */
  all(): Annotation[] {
    const mutes = Array.from(this.mutes.values(), (mute): Annotation => ({ kind: 'mute', mute }));
    const retired = Array.from(this.retired, ([key, silence]): Annotation => ({ kind: 'retire', key, ...silence }));
    const { incidents } = this;
    const marked: Annotation[] = incidents.length > 0 ? [{ kind: 'incidents', incidents }] : [];
    for (const zone of new Set(this.incidentZones.values())) {
      const add = incidents.filter((each) => this.incidentZones.get(identityOf(each)) === zone);
      if (zone) marked.push({ kind: 'incidentChanges', changes: { add }, zone });
    }
    return [...this.acknowledgements.values(), ...mutes, ...retired, ...marked];
  }

  /** What takes back all that was said of particular readings. Mutes go by the clock, and stay. */
  withdrawals(): Annotation[] {
    const acknowledgements = [...this.acknowledgements.values()];
    const unmarked: Annotation[] = this.incidents.length > 0 ? [{ kind: 'incidents', incidents: [] }] : [];
    return [...acknowledgements.map(({ alarm }): Annotation => ({ kind: 'unacknowledge', alarm })), ...unmarked];
  }

  accept(annotation: Annotation): void {
    this.version++;
    if (annotation.kind === 'mute') this.addMute(annotation.mute);
    else if (annotation.kind === 'unmute') this.mutes.delete(annotation.mute);
    else if (annotation.kind === 'retire') this.addRetired(annotation);
    else if (annotation.kind === 'incidents') this.setIncidents(annotation.incidents, annotation.zone);
    else if (annotation.kind === 'incidentChanges') this.changeIncidents(annotation.changes, annotation.zone);
    else if (annotation.kind === 'acknowledge') this.addAcknowledgement(annotation);
    else if (this.acknowledgementOf(annotation.alarm, annotation.alarm.run))
      this.acknowledgements.delete(subjectOf(annotation.alarm));
  }

  /** Of two changes that pass the limits only together, the later is void. */
  private changeIncidents(changes: IncidentChanges, zone: string | undefined): void {
    const changed = withIncidentChanges(this.incidents, changes);
    if (changed.length <= MAX_INCIDENTS && areShortEnough(changed)) this.setIncidents(changed, zone, changes.add ?? []);
  }

  private setIncidents(incidents: Incident[], zone: string | undefined, added = incidents): void {
    for (const each of added) this.incidentZones.set(identityOf(each), zone);
    this.incidentZones = new Map(incidents.map(identityOf).map((id) => [id, this.incidentZones.get(id)]));
    this.incidents = incidents;
    this.incidentsVersion = this.version;
  }

  private addRetired({ key, start, durationMs }: Annotation & { kind: 'retire' }): void {
    const { retired } = this;
    retired.delete(key);
    retired.set(key, { start, durationMs });
    if (retired.size > MAX_RETIRED) retired.delete(retired.keys().next().value!);
  }

  private addMute(mute: Mute): void {
    for (const { id, until } of this.mutes.values()) if (until <= mute.at) this.mutes.delete(id);
    const first = this.muteLike(mute) ?? mute;
    this.mutes.set(first.id, { ...first, until: Math.max(first.until, mute.until) });
  }

  private addAcknowledgement(annotation: Annotation & { kind: 'acknowledge' }): void {
    const { acknowledgements } = this;
    const { alarm, acknowledgement } = annotation;
    // The first stands, unless a later one has something new to say.
    const first = this.acknowledgementOf(alarm, alarm.run);
    if (first && ['', first.note].includes(acknowledgement.note)) return;
    acknowledgements.delete(subjectOf(alarm));
    acknowledgements.set(subjectOf(alarm), annotation);
    if (acknowledgements.size > MAX_ACKNOWLEDGEMENTS) acknowledgements.delete(acknowledgements.keys().next().value!);
  }
}
