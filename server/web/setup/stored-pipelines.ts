import { existsSync } from 'node:fs';
import { mkdir, readFile, realpath, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import type { PipelineConfig } from '../../../shared/pipeline.ts';
import type { StoredPipeline } from '../../../shared/setup.ts';
import { checkTogether } from '../../config/check.ts';
import { messageOf, SidestreamError } from '../../core/errors.ts';
import type { Log } from '../../core/log.ts';
import type { Pipeline } from '../../pipeline/handle.ts';
import { startPipeline } from '../../pipeline/pipeline.ts';
import { trial } from '../../pipeline/trial.ts';
import { tryLock } from '../../state/lock.ts';
import { MAX_STORED_PIPELINES } from '../limits.ts';
import { namesIn } from './uploads.ts';

const PIPELINE_FILE = 'pipeline.yaml';
const STOPPED_MARK = 'stopped';
const DEMO_MARK = 'uses-demo-kafka';

/** Gives a pipeline the login that the server has for its brokers. */
type LogIn = (config: PipelineConfig) => PipelineConfig;

/** The pipelines that were made in the page. Each has a folder with its file, its upload and its state. */
export class StoredPipelines {
  private readonly running = new Map<string, { pipeline: Pipeline; unlock(): void }>();
  private readonly problems = new Map<string, string>();
  private queue: Promise<unknown> = Promise.resolve();
  private closed = false;

  constructor(
    private readonly folder: string,
    /** All that the process runs. */
    private readonly pipelines: Map<string, Pipeline>,
    private readonly logIn: LogIn,
    private readonly log: Log,
    /** The demo's own Kafka, if it runs. It has another address at each start. */
    private readonly demoBrokers?: string[],
  ) {}

  runs(name: string): boolean {
    return this.running.has(name);
  }

  async list(): Promise<StoredPipeline[]> {
    return (await this.names()).map((name) => {
      const status = this.running.get(name)?.pipeline.status();
      return {
        name,
        state: status?.state ?? 'stopped',
        problem: status?.problem?.message ?? this.problems.get(name) ?? null,
      };
    });
  }

  async fileOf(name: string): Promise<string> {
    return readFile(join(await this.folderOf(name), PIPELINE_FILE), 'utf8');
  }

  /** Starts those that were running when the process last ended. One that cannot start stops no other. */
  async resume(): Promise<void> {
    for (const name of await this.names()) {
      if (existsSync(join(this.folder, name, STOPPED_MARK))) continue;
      await this.start(name).catch((error) => this.log.warn(`${name} was not started: ${messageOf(error)}`));
    }
  }

  /** `upload` is moved to the path that the file gives it, and back again if the pipeline is refused. */
  create(name: string, file: string, usesDemoKafka: boolean, upload?: { from: string; to: string }): Promise<void> {
    return this.inTurn(async () => {
      const folder = await this.claim(name);
      try {
        if (upload) {
          await mkdir(dirname(join(folder, upload.to)));
          await rename(upload.from, join(folder, upload.to));
        }
        if (usesDemoKafka) await writeFile(join(folder, DEMO_MARK), '');
        await writeFileAtomic(join(folder, PIPELINE_FILE), file);
        await trial(await this.launch(name));
      } catch (error) {
        await this.halt(name);
        if (upload && !existsSync(upload.from)) await rename(join(folder, upload.to), upload.from).catch(() => {});
        await rm(folder, { recursive: true, force: true });
        throw error;
      }
    });
  }

  start(name: string): Promise<void> {
    return this.inTurn(async () => {
      const folder = await this.folderOf(name);
      await this.halt(name);
      await this.launch(name).catch((error) => {
        this.problems.set(name, messageOf(error));
        throw error;
      });
      await rm(join(folder, STOPPED_MARK), { force: true });
    });
  }

  stop(name: string): Promise<void> {
    return this.whileHalted(name, (folder) => writeFile(join(folder, STOPPED_MARK), ''));
  }

  /** Leaves topics alone. */
  remove(name: string): Promise<void> {
    return this.whileHalted(name, (folder) => rm(folder, { recursive: true }));
  }

  /** Lets them commit and leave, to start again with the process. */
  async close(): Promise<void> {
    this.closed = true;
    await this.queue;
    await Promise.all([...this.running.keys()].map((name) => this.halt(name)));
  }

  private async names(): Promise<string[]> {
    return (await namesIn(this.folder)).filter((name) => existsSync(join(this.folder, name, PIPELINE_FILE))).sort();
  }

  /** Only a name that is listed becomes part of a path. */
  private async folderOf(name: string): Promise<string> {
    if ((await this.names()).includes(name)) return join(this.folder, name);
    throw new SidestreamError('missing', 'pipeline_missing', `No pipeline called ${name} was made in the page.`);
  }

  private async claim(name: string): Promise<string> {
    const stored = await this.names();
    if ([...stored, ...this.pipelines.keys()].some((taken) => taken.toLowerCase() === name.toLowerCase())) {
      throw new SidestreamError(
        'conflict',
        'name_taken',
        `There is already a pipeline called ${name}. Choose another name.`,
      );
    }
    if (stored.length >= MAX_STORED_PIPELINES) {
      const message = `Up to ${MAX_STORED_PIPELINES} pipelines can be made in the page. Remove one first.`;
      throw new SidestreamError('usage', 'too_many_pipelines', message);
    }
    // A crash may have left a folder that never got its file.
    const folder = join(this.folder, name);
    await rm(folder, { recursive: true, force: true });
    await mkdir(folder, { recursive: true });
    return folder;
  }

  /** Several processes may share a state folder, and one must not remove what another runs. */
  private async lock(name: string): Promise<() => void> {
    const unlock = await tryLock(await realpath(join(this.folder, name)));
    if (unlock) return unlock;
    const message = 'Another Sidestream with the same state folder is running this pipeline. Use its page.';
    throw new SidestreamError('conflict', 'runs_elsewhere', message);
  }

  /** What was tried out on the demo's Kafka must not turn to a real cluster by itself. */
  private brokersFor(folder: string): string[] | undefined {
    if (!existsSync(join(folder, DEMO_MARK))) return undefined;
    if (this.demoBrokers) return this.demoBrokers;
    const message = "It was made on the demo's own Kafka. Start sidestream demo --kafka to run it, or remove it.";
    throw new SidestreamError('usage', 'needs_demo_kafka', message);
  }

  private async launch(name: string): Promise<Pipeline> {
    const folder = join(this.folder, name);
    const { loadPipelineFile } = await import('../../config/load.ts');
    const config = this.logIn(
      await loadPipelineFile(join(folder, PIPELINE_FILE), { name, brokers: this.brokersFor(folder) }),
    );
    checkTogether([...[...this.pipelines.values()].map((other) => other.config), config]);
    const unlock = await this.lock(name);
    const pipeline = await startPipeline(config, { state: join(folder, 'state') }, this.log).catch((error) => {
      unlock();
      throw error;
    });
    pipeline.done.catch((error) => this.log.error(`${name}: ${messageOf(error)}`));
    this.running.set(name, { pipeline, unlock });
    this.pipelines.set(name, pipeline);
    return pipeline;
  }

  private async halt(name: string): Promise<void> {
    this.problems.delete(name);
    const running = this.running.get(name);
    if (!running) return;
    this.running.delete(name);
    this.pipelines.delete(name);
    await running.pipeline.stop().finally(running.unlock);
  }

  private whileHalted(name: string, work: (folder: string) => Promise<void>): Promise<void> {
    return this.inTurn(async () => {
      const folder = await this.folderOf(name);
      await this.halt(name);
      const unlock = await this.lock(name);
      await work(folder).finally(unlock);
    });
  }

  private inTurn(work: () => Promise<void>): Promise<void> {
    const done = this.queue.then(() => {
      if (this.closed) throw new SidestreamError('transient', 'closing', 'Sidestream is stopping.');
      return work();
    });
    this.queue = done.catch(() => {});
    return done;
  }
}
