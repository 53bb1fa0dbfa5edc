import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { keyChangesBetween, ownKeyCount, withKeyChanges } from '../../shared/draft.ts';
import type { ReadSettings } from '../../shared/read-settings.ts';
import type { KeyChanges, Revision, RevisionChange, Rule } from '../../shared/rule.ts';
import { fromStored, toStored } from '../base/stored-format.ts';
import type { Progress } from '../model/checkpoint.ts';
import { Revisions } from '../model/revisions.ts';
import type { Cursor } from '../model/source.ts';
import { lacksWidth } from '../read/csv/width.ts';
import { type Annotation, Annotations } from './annotations.ts';
import { type CorrectionEvent, CorrectionLog } from './corrections.ts';

/** Keeps a line well below what a topic takes. */
const ANNOTATIONS_A_LINE = 1000;

/** Lines that any number of writers append, and that every reader sees in the same order. */
export interface Journal {
  /** Resolves when the line, and all before it, has been passed to the listener. */
  append(line: string): Promise<void>;
  /** Resolves when all that has been written so far has been passed to the listener. */
  catchUp(): Promise<void>;
  close(): Promise<void>;
}

export interface JournalListener {
  /** May throw, which ends the reading. */
  line(line: string): void;
  failed(error: unknown): void;
}

/** What a name stands for, so that two different jobs cannot share it. */
export interface Job {
  /** Each setting that decides what is written where, as text. */
  fingerprint: Record<string, string>;
  /** Checkpoints and summaries of another run are ignored, which is how a pipeline starts afresh. */
  run: string;
  /** For partitions without a checkpoint. Those not listed start at the earliest. */
  start: Record<number, Cursor>;
  /** What was committed to the state folder before the first Kafka sink was added. */
  inherited?: Progress;
  /** How many partitions of the state topic the run uses, so that adding some moves no checkpoint. */
  statePartitions?: number;
  /** The group's offsets when the run was made. Its first commit replaces them. */
  offsetsBefore?: Record<number, number>;
  /** How often the run was resumed under other read settings. */
  readChanges?: number;
}

/** One revision as it is stored. */
export interface RuleEntry extends Omit<RevisionChange, 'revision'> {
  /** Only if the command or the file made it: what they gave. Its `keyChanges` are the entry's own unless it has any. */
  given?: Omit<Rule, 'keys'> & { keyChanges?: KeyChanges };
  isOfFormat1?: true;
}

/** Format 1 stored each rule whole. */
interface WholeEntry extends Pick<RuleEntry, 'author' | 'note' | 'time'> {
  rule: Rule;
  atStartUp: boolean;
}

type Proposal =
  | { kind: 'job'; basedOn: string | null; job: Job; keepsRule: boolean }
  | { kind: 'detected' | 'first'; basedOn: string | null; read: ReadSettings; guessedFrom?: number }
  | { kind: 'proved'; basedOn: string | null }
  | { kind: 'start'; instance: string; process: string }
  | { kind: 'committed'; run: string }
  | { kind: 'rule'; basedOn: number; entry: RuleEntry | WholeEntry }
  | { kind: 'settle'; change: string }
  | { kind: 'correction'; run: string | undefined; event: CorrectionEvent }
  | { kind: 'annotations'; annotations: Annotation[] };
type Line = Proposal & { id: string };

/**
 * The revisions of a pipeline's rule, and the job that they belong to. Writers do not lock: each line names what it is
 * based on, the first one based on the present wins, and a writer reads back to learn whether that was its own.
 */
export class RuleLog extends EventEmitter<{
  revision: [RevisionChange];
  job: [Job];
  annotated: [];
  correction: [];
  failed: [unknown];
}> {
  job: Job | undefined;
  /** How the job's source turned out to be read. */
  detected: ReadSettings | undefined;
  /** The newest `detected`, also of an earlier job with this rule, and the settings that that job was given. */
  lastDetected: { read: ReadSettings; fingerprint: Job['fingerprint'] } | undefined;
  /** How its first reading was read, if that came alone. */
  first: ReadSettings | undefined;
  /** How many readings the key and the time in `detected` were guessed from, until enough have proved them. */
  guessedFrom: number | undefined;
  entries: RuleEntry[] = [];
  revisions = new Revisions();
  annotations = new Annotations();
  readonly corrections = new CorrectionLog();
  /** The rule as commands and files have given it, without what was tuned since. */
  given: Rule | undefined;
  /** Every run that a job has had. */
  readonly runs = new Set<string>();
  /** The runs that must have checkpoints. */
  readonly committedRuns = new Set<string>();
  /** The ids of changes that can no longer be made. */
  readonly settled = new Set<string>();
  private jobId: string | null = null;
  /** Our own proposals under way, and whether they have won. */
  private readonly proposals = new Map<string, boolean>();
  private readonly process = randomUUID();
  /** By instance name: the process that started under it last. */
  private readonly starts = new Map<string, string>();
  private journal!: Journal;

  static async open(
    place: string,
    openJournal: (listener: JournalListener) => Journal | Promise<Journal>,
  ): Promise<RuleLog> {
    const log = new RuleLog();
    log.journal = await openJournal({
      line: (line) => log.read(fromStored<Line>(line, place)),
      failed: (error) => log.emit('failed', error),
    });
    try {
      await log.catchUp();
    } catch (error) {
      await log.close();
      throw error;
    }
    return log;
  }

  /** For read-only callers, where no log exists yet. */
  static empty(): Promise<RuleLog> {
    const nothing = async () => {};
    return RuleLog.open('', () => ({ append: nothing, catchUp: nothing, close: nothing }));
  }

  get current(): Revision | undefined {
    return this.revisions.current;
  }

  /** Whether 0.1.0 saved the first revision. That outlasts `--resume`, and holds for watchers too. */
  get beganInFormat1(): boolean {
    return this.entries[0]?.isOfFormat1 === true;
  }

  /** The number of the revision that a change made. */
  madeBy(change: string): number | undefined {
    return this.revisions.changes.findLast(({ id }) => id === change)?.revision;
  }

  /** Resolves to false if another was based on the same revision first, or the change has been settled. */
  proposeRule(basedOn: number, entry: RuleEntry): Promise<boolean> {
    return this.propose({ kind: 'rule', basedOn, entry });
  }

  /** Makes void any later write of a change, so that `madeBy` is final. */
  async settle(change: string): Promise<void> {
    if (!this.madeBy(change)) await this.propose({ kind: 'settle', change });
  }

  /** These are based on nothing, so they always win. */
  async annotate(all: Annotation[]): Promise<void> {
    for (let at = 0; at < all.length; at += ANNOTATIONS_A_LINE)
      await this.propose({ kind: 'annotations', annotations: all.slice(at, at + ANNOTATIONS_A_LINE) });
  }

  async noteCorrection(event: CorrectionEvent): Promise<void> {
    await this.propose({ kind: 'correction', run: this.job?.run, event });
  }

  proposeJob(job: Job, keepsRule: boolean): Promise<boolean> {
    return this.propose({ kind: 'job', basedOn: this.jobId, job, keepsRule });
  }

  proposeDetected(read: ReadSettings, kind: 'detected' | 'first' = 'detected', guessedFrom?: number): Promise<boolean> {
    return this.propose({ kind, basedOn: this.jobId, read, guessedFrom });
  }

  async noteProved(): Promise<void> {
    if (this.guessedFrom !== undefined) await this.propose({ kind: 'proved', basedOn: this.jobId });
  }

  async noteStart(instance: string): Promise<void> {
    await this.propose({ kind: 'start', instance, process: this.process });
  }

  async noteCommitted(run: string): Promise<void> {
    if (!this.committedRuns.has(run)) await this.propose({ kind: 'committed', run });
  }

  /** Of two processes with one name, only the later goes on. */
  async startedLast(instance: string): Promise<boolean> {
    await this.catchUp();
    return this.starts.get(instance) === this.process;
  }

  catchUp(): Promise<void> {
    return this.journal.catchUp();
  }

  close(): Promise<void> {
    return this.journal.close();
  }

  private async propose(proposal: Proposal): Promise<boolean> {
    const id = randomUUID();
    this.proposals.set(id, false);
    try {
      await this.journal.append(toStored({ id, ...proposal }));
      return this.proposals.get(id)!;
    } finally {
      this.proposals.delete(id);
    }
  }

  private read(line: Line | undefined): void {
    if (line && this.accept(line) && this.proposals.has(line.id)) this.proposals.set(line.id, true);
  }

  private accept(line: Line): boolean {
    switch (line.kind) {
      case 'start':
        this.starts.set(line.instance, line.process);
        return true;
      case 'committed':
        this.committedRuns.add(line.run);
        return true;
      case 'settle':
        this.settled.add(line.change);
        return true;
      case 'annotations':
        for (const annotation of line.annotations) this.annotations.accept(annotation);
        this.emit('annotated');
        return true;
      case 'correction':
        if (line.run !== this.job?.run) return false;
        this.corrections.accept(line.event);
        this.emit('correction');
        return true;
      case 'rule': {
        if (line.basedOn !== this.entries.length) return false;
        const entry = 'rule' in line.entry ? this.fromWhole(line.id, line.entry) : line.entry;
        if (this.settled.has(entry.id)) return false;
        this.addRevision(entry);
        return true;
      }
      case 'job':
        if (line.basedOn !== this.jobId) return false;
        if (!line.keepsRule) {
          [this.entries, this.revisions, this.given] = [[], new Revisions(), undefined];
          [this.annotations, this.lastDetected] = [new Annotations(), undefined];
        }
        if (line.job.run !== this.job?.run) this.corrections.clear();
        [this.jobId, this.job, this.detected, this.first] = [line.id, line.job, undefined, undefined];
        this.guessedFrom = undefined;
        this.runs.add(line.job.run);
        this.emit('job', line.job);
        return true;
      case 'detected':
      case 'first': {
        const saved = this[line.kind];
        if (line.basedOn !== this.jobId || (saved && !lacksWidth(saved))) return false;
        this[line.kind] = line.read;
        if (line.kind === 'detected') this.lastDetected = { read: line.read, fingerprint: this.job?.fingerprint ?? {} };
        this.guessedFrom ??= line.guessedFrom;
        return true;
      }
      case 'proved':
        if (line.basedOn !== this.jobId) return false;
        this.guessedFrom = undefined;
        return true;
    }
  }

  private addRevision(entry: RuleEntry): void {
    const { given, isOfFormat1: _onlyStored, ...rest } = entry;
    if (given) {
      const { keyChanges = entry.keyChanges, ...settings } = given;
      this.given = { ...settings, keys: withKeyChanges(this.given?.keys ?? {}, keyChanges) };
    }
    const change = { revision: this.entries.push(entry), ...rest };
    this.revisions.changes.push(change);
    this.emit('revision', change);
  }

  private fromWhole(id: string, { rule, atStartUp, ...signature }: WholeEntry): RuleEntry {
    const { keys, ...settings } = rule;
    const from = (before: Rule | undefined) => ({
      ...settings,
      keyChanges: keyChangesBetween(before?.keys ?? {}, keys),
    });
    const given = atStartUp ? from(this.given) : undefined;
    return { id, ...from(this.current), keyCount: ownKeyCount(rule), ...signature, given, isOfFormat1: true };
  }
}
