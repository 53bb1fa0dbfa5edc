import type { Question } from '../../shared/read.ts';
import type { ReadSettings } from '../../shared/read-settings.ts';
import type { Problem } from '../../shared/status.ts';
import { pause } from '../base/backoff.ts';
import { failureOf, problemOf } from '../base/errors.ts';
import type { Log } from '../base/log.ts';
import type { Plan } from '../model/plan.ts';
import type { Cursor, Source } from '../model/source.ts';
import { lacksWidth } from '../read/csv/width.ts';
import { dependsOn, detectSource, refuseOpen } from './detect.ts';
import { guessedFrom, LEFT_OPEN, testGuess } from './guess.ts';
import type { ReadPermit } from './pending-reader.ts';
import { type Detection, describeRead, isValueGuessed, READINGS_TO_AGREE } from './propose.ts';
import { wordQuestion } from './question.ts';

const POLL_MS = 100;

const withoutSecrets = ({ registry: _registry, ...read }: ReadSettings) => read;

/** Saved settings, with the three that may change without a new job. */
export function savedDetection({ read }: Plan, saved: ReadSettings): Detection {
  return {
    read: { ...saved, unit: read.unit ?? saved.unit, registry: read.registry, encoding: read.encoding },
    settled: !lacksWidth(saved),
  };
}

/** A rule that 0.1.0 saved names keys, and has thresholds, for records as that version decoded them. */
export function withSavedDecoding(plan: Plan, ruleLog: { beganInFormat1: boolean } | undefined): Plan {
  const { read } = plan;
  return ruleLog?.beganInFormat1 && read.registry && !read.decoding
    ? { ...plan, read: { ...read, decoding: 'basic' } }
    : plan;
}

interface EarlierDetection {
  beganInFormat1: boolean;
  lastDetected: { read: ReadSettings; fingerprint: Record<string, string> } | undefined;
}

/** Undefined if the source cannot be read by the plan's settings. */
const detectIfReadable = (plan: Plan, cursor?: Cursor) =>
  detectSource(plan, undefined, cursor).catch((error) => {
    if (failureOf(error).kind === 'usage') return undefined;
    throw error;
  });

/**
 * A new job detects anew, but 0.1.0 chose fields that would now be a question or another guess. So its pipelines keep
 * their value, key and time. Undefined for any other, and once the source has another layout.
 */
export async function detectAsBefore(plan: Plan, saved: EarlierDetection | undefined): Promise<Detection | undefined> {
  if (!saved?.beganInFormat1 || !saved.lastDetected || plan.traits.read) return undefined;
  const { read: before, fingerprint } = saved.lastDetected;
  const kept = (['value', 'key', 'time'] as const)
    .filter((role) => before[role] && plan.read[role] === undefined && !(`read.${role}` in fingerprint))
    .map((role) => [role, before[role]]);
  const detection = await detectIfReadable({ ...plan, read: { ...plan.read, ...Object.fromEntries(kept) } });
  if (!detection?.settled) return undefined;
  const { format, header, width } = detection.read;
  const isAlike = format === before.format && header === before.header && width === (before.width ?? width);
  return isAlike ? detection : undefined;
}

/** The part of the rule log that holds how a source is read. */
interface SavedDetection extends EarlierDetection {
  detected: ReadSettings | undefined;
  first: ReadSettings | undefined;
  guessedFrom: number | undefined;
  proposeDetected(read: ReadSettings, kind?: 'detected' | 'first', guessedFrom?: number): Promise<boolean>;
  noteProved(): Promise<void>;
}

/** Detects how to read a source, and has all workers and instances agree once there is enough to be sure. */
export class Detector {
  detection: Detection | undefined;
  /** Where the outcome is saved. A pipeline that only watches has none. */
  ruleLog: SavedDetection | undefined;
  /** How far the source was read before this start. */
  delivered: Cursor | undefined;
  /** Why records wait in the source. */
  doubt: Problem | undefined;
  /** A watch or a key's threshold may be added while the pipeline runs. */
  ruleInForce: (() => Plan['rule'] | undefined) | undefined;
  /** Says why records must wait although they can be read. Until it finds no reason, no settings are final. */
  holdBack: ((read: ReadSettings) => Promise<Problem | undefined>) | undefined;
  private first: ReadSettings | undefined;
  /** As in the rule log, until it is saved there. */
  private guessedFrom: number | undefined;
  private early: Promise<Detection | undefined> | undefined;
  /** By partition: how far the source may be read by settings that are not final. */
  private ends: number[] = [];
  /** What was last logged on each subject. */
  private readonly logged = new Map<string, string>();

  constructor(
    private plan: Plan,
    private readonly log: Log,
  ) {}

  /** Begins the detection that the next `detect` will use, if it needs one. */
  prefetch(): void {
    this.early = this.detectAnew();
    this.early.catch(() => {});
  }

  /** Detects for this plan from now on, and forgets what was found for another. */
  usePlan(plan: Plan): void {
    if (plan !== this.plan) [this.plan, this.early, this.detection] = [plan, undefined, undefined];
  }

  /** What workers may read, and how. */
  get permit(): ReadPermit {
    const { detection, ends, plan } = this;
    // A file that ends was all there when it was sampled.
    const needsGuessTest =
      !plan.traits.isFinite && (!detection?.settled || this.unproved !== undefined) && this.needsKeyOrTime;
    const read = detection?.read;
    return {
      read,
      ends: detection?.settled ? undefined : ends,
      isValueGuessed: isValueGuessed(plan.read, read),
      needsGuessTest,
      needsTime: this.plans.some((each) => dependsOn(each, 'time')),
    };
  }

  private get needsKeyOrTime(): boolean {
    return this.plans.some((plan) => dependsOn(plan, 'key') || dependsOn(plan, 'time'));
  }

  /** With the rule as it was given, and as it has been changed since. */
  private get plans(): Plan[] {
    const { plan } = this;
    const rule = this.ruleInForce?.();
    return rule ? [plan, { ...plan, rule }] : [plan];
  }

  /** How many readings the key and the time were guessed from, until enough have proved them. */
  private get unproved(): number | undefined {
    return this.ruleLog?.detected ? this.ruleLog.guessedFrom : this.guessedFrom;
  }

  /** Tests the key and the time against all that the source has now. Resolves to whether they need no more tests. */
  async testGuess(): Promise<boolean> {
    const { plan, detection, unproved } = this;
    // Until the settings are final, `follow` sees each record first.
    if (!detection?.settled) return false;
    if (unproved === undefined || (unproved !== LEFT_OPEN && !this.needsKeyOrTime)) return true;
    const { questions, isProved } = await testGuess(plan, detection.read, unproved);
    this.ask(questions);
    if (!isProved) return false;
    this.guessedFrom = undefined;
    await this.ruleLog?.noteProved();
    return true;
  }

  /** Detects again whenever the source grows, until the settings are final. Workers read nothing that it has not seen. */
  async follow(source: Source, onPermit: () => void, signal: AbortSignal): Promise<void> {
    for (let seen = ''; !this.detection?.settled && !signal.aborted; await pause(POLL_MS, signal)) {
      const extents = await source.extents();
      if (JSON.stringify(extents) === seen && !this.ruleLog?.detected) continue;
      seen = JSON.stringify(extents);
      this.ends = [];
      const detection = await this.detect().catch((error) => {
        this.doubt = problemOf(error);
        throw error;
      });
      this.doubt = detection?.doubt;
      if (this.doubt) this.explain(this.doubt);
      else if (detection?.readings && !detection.settled) await this.keepFirst(withoutSecrets(detection.read));
      if (!this.doubt) this.ends = extents.map(({ end }) => end);
      onPermit();
    }
  }

  async detect(): Promise<Detection | undefined> {
    const { plan, ruleLog, early } = this;
    this.early = undefined;
    if (!ruleLog?.detected && !this.detection?.settled) {
      const confirmed = await this.confirmFirst();
      const found = confirmed ?? (await detectAsBefore(plan, ruleLog)) ?? (await (early ?? this.detectAnew()));
      const detection = await this.heldBack(found);
      this.ask(detection?.questions);
      this.detection = detection;
      // The key and the time of a lone first reading stay a guess, however many readings have confirmed its value.
      this.guessedFrom = detection && guessedFrom(plan, confirmed ? { ...confirmed, fewReadings: 1 } : detection);
      this.logChange('notes', 'warn', detection?.notes?.join(' '));
    }
    if (ruleLog && !ruleLog.detected && this.detection?.settled) {
      await ruleLog.proposeDetected(withoutSecrets(this.detection.read), 'detected', this.guessedFrom);
    }
    if (ruleLog?.detected && lacksWidth(ruleLog.detected)) await this.addWidth(ruleLog, ruleLog.detected);
    if (ruleLog?.detected) this.detection = savedDetection(plan, ruleLog.detected);
    if (this.detection && !this.detection.doubt && !plan.traits.read)
      this.logChange('read', 'info', `Reading ${describeRead(this.detection.read)}.`);
    return this.detection;
  }

  private async heldBack(detection: Detection | undefined): Promise<Detection | undefined> {
    const doubt = detection && !detection.doubt && (await this.holdBack?.(detection.read));
    return doubt ? { ...detection, settled: false, questions: [], doubt } : detection;
  }

  /** Stops a pipeline that depends on one of the questions. For others they are notes. */
  private ask(questions: Question[] = []): void {
    for (const plan of this.plans) refuseOpen(plan, questions, this.ruleLog !== undefined);
    for (const question of questions) this.explain(wordQuestion(question));
  }

  private detectAnew(): Promise<Detection | undefined> {
    return detectSource(this.plan, (doubt) => this.explain(doubt));
  }

  /** Saves how a lone first reading is read, before that reading is sent anywhere. */
  private async keepFirst(read: ReadSettings): Promise<void> {
    this.first ??= read;
    if (this.ruleLog && !this.ruleLog.first) await this.ruleLog.proposeDetected(read, 'first', this.guessedFrom);
  }

  /** The way that a lone first reading was read stays, unless it can read none of those that follow. */
  private async confirmFirst(): Promise<Detection | undefined> {
    const first = this.ruleLog?.first ?? this.first;
    const detection = first && (await this.detectBy(first));
    return detection && (detection.readings ?? 0) >= READINGS_TO_AGREE ? detection : undefined;
  }

  private async addWidth(ruleLog: SavedDetection, saved: ReadSettings): Promise<void> {
    const detection = await this.detectBy(saved, this.delivered);
    if (!detection?.settled || detection.read.width === undefined) return;
    this.logChange('notes', 'warn', detection.notes?.join(' '));
    await ruleLog.proposeDetected({ ...saved, width: detection.read.width });
  }

  /** Undefined if the source cannot be read by these settings. */
  private async detectBy(read: ReadSettings, cursor?: Cursor): Promise<Detection | undefined> {
    const { plan } = this;
    // Saved settings with a space and without `aligned` have a cell between any two spaces.
    const spaces = read.delimiter === ' ' && { aligned: read.aligned ?? false };
    return detectIfReadable({ ...plan, read: { ...plan.read, ...read, ...spaces } }, cursor);
  }

  /** Once for each code, since the examples in a message change as records arrive. */
  private explain({ code, message }: Problem): void {
    if (!this.logged.has(code)) this.logChange(code, 'warn', message);
  }

  private logChange(subject: string, level: keyof Log, message = ''): void {
    if (message !== '' && message !== this.logged.get(subject)) this.log[level](message);
    this.logged.set(subject, message);
  }
}
