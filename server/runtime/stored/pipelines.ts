import { readdirSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { PipelineConfig } from '../../../shared/pipeline.ts';
import type { StartChoice } from '../../../shared/setup.ts';
import type { Problem, StoredPipeline } from '../../../shared/status.ts';
import { messageOf, problemOf, SidestreamError, tryOr } from '../../base/errors.ts';
import { tryLock } from '../../base/lock.ts';
import type { Log } from '../../base/log.ts';
import { type Pipeline, startPipeline, untilStarted } from '../pipeline.ts';
import { checkTogether } from '../plan/check.ts';
import { type NewFiles, StoredFolder } from './folder.ts';

const MAX_STORED_PIPELINES = 20;
const RUNS_ELSEWHERE: Problem = {
  code: 'runs_elsewhere',
  message: 'Another Sidestream with the same state folder has started this pipeline. While that runs, use its page.',
};

/** Gives a pipeline the login that the server has for its brokers. */
type LogIn = (config: PipelineConfig) => PipelineConfig;

interface Running {
  pipeline: Pipeline;
  /** Resolves once the folder says that the pipeline is no longer new, or the pipeline has ended before that. */
  begun: Promise<void>;
}

/** Runs the pipelines that were made in the page. Actions on them happen one after another. */
export class StoredPipelines {
  private readonly running = new Map<string, Running>();
  /** Held while a pipeline runs or is acted on, since several processes may share a state folder. */
  private readonly locks = new Map<string, () => Promise<void>>();
  /** Why a pipeline could not be started. */
  private readonly problems = new Map<string, Problem>();
  /** The pipeline of each action that is under way or waits. */
  private readonly pending: string[] = [];
  private queue: Promise<unknown> = Promise.resolve();
  private closed = false;
  private pageUrl: string | undefined;

  constructor(
    private readonly root: string,
    /** All that the process runs. */
    private readonly pipelines: Map<string, Pipeline>,
    private readonly logIn: LogIn,
    private readonly log: Log,
    /** `demoBrokers` is the demo's own Kafka, if it runs. It has another address at each start. */
    private readonly options: { demoBrokers?: string[]; historyCache?: number } = {},
  ) {}

  runs(name: string): boolean {
    return this.running.has(name);
  }

  /** Looks at the folders each time, so that it shows what other processes have made or removed. */
  list(): StoredPipeline[] {
    return this.names().map((name) => {
      const { state, problem } = this.running.get(name)?.pipeline.status() ?? this.statusAtRest(name);
      const id = this.folderOf(name).id();
      return { name, id, state, problem: problem?.message ?? null, choices: problem?.choices };
    });
  }

  /** Only a name that is listed becomes part of a path. */
  find(name: string): StoredFolder {
    if (this.names().includes(name)) return this.folderOf(name);
    throw new SidestreamError('missing', 'pipeline_missing', `No pipeline called ${name} was made in the page.`);
  }

  /** Starts those that were running when the process last ended. One that cannot start stops no other. */
  async resume(pageUrl?: string): Promise<void> {
    this.pageUrl = pageUrl;
    const start = (name: string) =>
      this.start(name).catch((error) => this.log.warn(`${name} was not started: ${messageOf(error)}`));
    const names = this.names().filter((name) => !this.folderOf(name).has('stopped'));
    await Promise.all(names.map(start));
  }

  /**
   * Leaves nothing behind if the pipeline is refused, or asks what to do. Does nothing if `id` has made it already, so
   * `prepare` is called only after that is known: the first attempt has taken the upload.
   */
  create(name: string, id: string, prepare: () => Promise<NewFiles>, choice: StartChoice): Promise<void> {
    return this.inTurn(name, async () => {
      if (this.names().includes(name) && this.folderOf(name).id() === id) return;
      const files = await prepare();
      this.checkNew(name);
      await this.lock(name);
      // Another process may have made and stopped it before the lock was taken.
      this.checkNew(name);
      const folder = this.folderOf(name);
      try {
        await folder.write(id, files);
        const { pipeline, begun } = await this.launch(name, choice);
        await untilStarted(pipeline);
        if (pipeline.view().rule) await begun;
      } catch (error) {
        await this.halt(name);
        await folder.discard(files);
        throw error;
      }
    });
  }

  /** The choice holds for this start only. A pipeline that is running is left as it is. */
  start(name: string, choice: StartChoice = {}): Promise<void> {
    return this.change(name, async (folder) => {
      const state = this.running.get(name)?.pipeline.status().state ?? 'failed';
      // Or else two people who answer the same question would have everything delivered twice.
      if (state !== 'failed' && (choice.resume || choice.reset)) {
        const message = `Someone else started ${name} first, and it runs as they chose.`;
        throw new SidestreamError('conflict', 'already_started', message);
      }
      if (state !== 'failed' && state !== 'finished') return;
      await this.halt(name);
      await this.launch(name, choice).catch((error) => {
        this.problems.set(name, problemOf(error));
        throw error;
      });
      await folder.set('stopped', false);
    });
  }

  stop(name: string): Promise<void> {
    return this.change(name, async (folder) => {
      // Marked first, so that a crash while it stops does not start it again.
      await folder.set('stopped', true).finally(() => this.halt(name));
    });
  }

  /** Leaves topics alone. With `id`, it also leaves a later pipeline of the same name. */
  remove(name: string, id?: string): Promise<void> {
    return this.change(name, async (folder) => {
      if (id !== undefined && id !== folder.id()) {
        const message = `Someone else removed ${name} and made another of that name. The new one was not removed.`;
        throw new SidestreamError('conflict', 'pipeline_replaced', message);
      }
      // A full disk must not prevent what would make room.
      await folder.set('stopped', true).catch(() => {});
      await this.halt(name);
      await folder.remove();
    });
  }

  /** Lets them commit and leave, to start again with the process. */
  async close(): Promise<void> {
    this.closed = true;
    await this.queue;
    await Promise.all([...this.running.keys()].map((name) => this.halt(name).finally(() => this.unlock(name))));
  }

  private folderOf(name: string): StoredFolder {
    return new StoredFolder(join(this.root, name));
  }

  private names(): string[] {
    const names = tryOr(() => readdirSync(this.root), []);
    return names.filter((name) => this.folderOf(name).exists()).sort();
  }

  private statusAtRest(name: string): { state: StoredPipeline['state']; problem?: Problem } {
    const problem = this.problems.get(name);
    if (problem || this.folderOf(name).has('stopped')) return { state: 'stopped', problem };
    return this.pending.includes(name) ? { state: 'starting' } : { state: 'stopped', problem: RUNS_ELSEWHERE };
  }

  private checkNew(name: string): void {
    const stored = this.names();
    if ([...stored, ...this.pipelines.keys()].some((taken) => taken.toLowerCase() === name.toLowerCase())) {
      const message = `There is already a pipeline called ${name}. Choose another name.`;
      throw new SidestreamError('conflict', 'name_taken', message);
    }
    if (stored.length >= MAX_STORED_PIPELINES) {
      const message = `Up to ${MAX_STORED_PIPELINES} pipelines can be made in the page. Remove one first.`;
      throw new SidestreamError('usage', 'too_many_pipelines', message);
    }
  }

  private async lock(name: string): Promise<void> {
    if (this.locks.has(name)) return;
    // Outside the pipeline's folder, which is made and removed under this lock.
    const folder = join(this.root, '..', '@locks');
    await mkdir(folder, { recursive: true });
    const unlock = await tryLock(join(folder, name.toLowerCase()));
    if (!unlock) throw new SidestreamError('conflict', RUNS_ELSEWHERE.code, RUNS_ELSEWHERE.message);
    this.locks.set(name, unlock);
  }

  private async unlock(name: string): Promise<void> {
    await this.locks.get(name)?.();
    this.locks.delete(name);
  }

  /** What was tried out on the demo's Kafka must not turn to a real cluster by itself. */
  private brokersFor(folder: StoredFolder): string[] | undefined {
    if (!folder.has('uses-demo-kafka')) return undefined;
    if (this.options.demoBrokers) return this.options.demoBrokers;
    const message = "It was made on the demo's own Kafka, and runs only while the demo has started that Kafka.";
    throw new SidestreamError('usage', 'needs_demo_kafka', message);
  }

  private async launch(name: string, { resume, reset }: StartChoice): Promise<Running> {
    const folder = this.folderOf(name);
    const { loadPipelineFile } = await import('../plan/load.ts');
    let config = this.logIn(await loadPipelineFile(folder.pipelineFile, { name, brokers: this.brokersFor(folder) }));
    checkTogether([...[...this.pipelines.values()].map((other) => other.plan), config]);
    const mustBeNew = folder.has('new');
    if (mustBeNew && resume)
      config = await (await import('./pipeline-file.ts')).keepSavedRule(config, folder, this.log);
    const { historyCache } = this.options;
    const options = {
      state: folder.state,
      historyCache,
      pipelineCount: this.pipelines.size + 1,
      pageUrl: this.pageUrl,
      resume,
      reset,
      mustBeNew,
      keepsPosition: true,
    };
    const pipeline = await startPipeline(config, options, this.log);
    const logFailure = (error: unknown) => this.log.error(`${name}: ${messageOf(error)}`);
    pipeline.done.catch(logFailure);
    const unmark = () => (pipeline.view().rule ? folder.set('new', false) : undefined);
    const running = { pipeline, begun: pipeline.started.then(unmark).catch(logFailure) };
    this.running.set(name, running);
    this.pipelines.set(name, pipeline);
    return running;
  }

  private async halt(name: string): Promise<void> {
    this.problems.delete(name);
    const running = this.running.get(name);
    if (!running) return;
    this.running.delete(name);
    this.pipelines.delete(name);
    await running.pipeline.stop();
    await running.begun;
  }

  private change(name: string, work: (folder: StoredFolder) => Promise<void>): Promise<void> {
    return this.inTurn(name, async () => {
      const folder = this.find(name);
      await this.lock(name);
      await work(folder);
    });
  }

  private inTurn(name: string, work: () => Promise<void>): Promise<void> {
    this.pending.push(name);
    const done = this.queue
      .then(() => {
        if (this.closed) throw new SidestreamError('transient', 'closing', 'Sidestream is stopping.');
        return work();
      })
      .finally(async () => {
        this.pending.shift();
        if (!this.running.has(name)) await this.unlock(name);
      });
    this.queue = done.catch(() => {});
    return done;
  }
}
