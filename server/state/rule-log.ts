import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import type { ReadSettings } from '../../shared/read.ts';
import type { Revision, Rule } from '../../shared/rule.ts';
import type { Progress } from '../core/checkpoint.ts';
import type { Cursor } from '../core/source.ts';
import type { Journal, JournalListener } from './journal.ts';
import { fromStored, toStored } from './stored.ts';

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
}

export interface RuleEntry {
  rule: Rule;
  author: string;
  note: string;
  time: string;
  /** Whether it came from the command or the file, and not from the page or the API. */
  atStartUp: boolean;
}

type Proposal =
  | { kind: 'job'; basedOn: string | null; job: Job; keepsRule: boolean }
  | { kind: 'detected' | 'first'; basedOn: string | null; read: ReadSettings }
  | { kind: 'start'; instance: string; process: string }
  | { kind: 'rule'; basedOn: number; entry: RuleEntry };
type Line = Proposal & { id: string };

/**
 * The revisions of a pipeline's rule, and the job that they belong to. Writers do not lock: each line names what it is
 * based on, the first one based on the present wins, and a writer reads back to learn whether that was its own.
 */
export class RuleLog extends EventEmitter<{ revision: [Revision]; job: [Job]; failed: [unknown] }> {
  job: Job | undefined;
  /** How the job's source turned out to be read. */
  detected: ReadSettings | undefined;
  /** How its first reading was read, if that came alone. */
  first: ReadSettings | undefined;
  entries: RuleEntry[] = [];
  revisions: Revision[] = [];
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

  get current(): Revision | undefined {
    return this.revisions.at(-1);
  }

  /** Resolves to the new revision, or to undefined if another was based on the same one first. */
  async proposeRule(basedOn: number, entry: RuleEntry): Promise<Revision | undefined> {
    return (await this.propose({ kind: 'rule', basedOn, entry })) ? this.revisions[basedOn] : undefined;
  }

  proposeJob(job: Job, keepsRule: boolean): Promise<boolean> {
    return this.propose({ kind: 'job', basedOn: this.jobId, job, keepsRule });
  }

  proposeDetected(read: ReadSettings, kind: 'detected' | 'first' = 'detected'): Promise<boolean> {
    return this.propose({ kind, basedOn: this.jobId, read });
  }

  async noteStart(instance: string): Promise<void> {
    await this.propose({ kind: 'start', instance, process: this.process });
  }

  /** Settles which of two processes with one name goes on, the same way for all their workers. */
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
    if (line.kind === 'start') return Boolean(this.starts.set(line.instance, line.process));
    if (line.basedOn !== (line.kind === 'rule' ? this.revisions.length : this.jobId)) return false;
    switch (line.kind) {
      case 'rule': {
        const { rule, author, time, note } = line.entry;
        const revision = { revision: line.basedOn + 1, ...rule, author, time, note };
        this.entries.push(line.entry);
        this.revisions.push(revision);
        this.emit('revision', revision);
        return true;
      }
      case 'job':
        if (!line.keepsRule) [this.entries, this.revisions] = [[], []];
        [this.jobId, this.job, this.detected, this.first] = [line.id, line.job, undefined, undefined];
        this.emit('job', line.job);
        return true;
      case 'detected':
      case 'first':
        if (this[line.kind]) return false;
        this[line.kind] = line.read;
        return true;
    }
  }
}
