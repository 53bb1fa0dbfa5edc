import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, open, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { SidestreamError } from '../core/errors.ts';
import { javaCommand } from './java.ts';
import type { Reaper } from './reaper.ts';

const START_TIMEOUT_MS = 120_000;
const SHOWN_LOG_CHARACTERS = 1500;
const STARTED = 'Kafka Server started';
const LOGGING = [
  '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn',
  '-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info',
];

export type Properties = Record<string, string | number | boolean>;

export interface NodeSettings {
  id: number;
  address: string;
  folder: string;
  classPath: string;
  javaOptions: string[];
  properties: Properties;
}

/** One Kafka process, both broker and controller. It keeps its data and ports from one start to the next. */
export class KafkaNode {
  readonly id: number;
  readonly address: string;
  readonly logFile: string;
  private child: ChildProcess | undefined;

  constructor(
    private readonly settings: NodeSettings,
    private readonly reaper: Reaper,
  ) {
    this.id = settings.id;
    this.address = settings.address;
    this.logFile = join(settings.folder, 'kafka.log');
  }

  async format(args: string[]): Promise<void> {
    const { folder, properties } = this.settings;
    const lines = Object.entries({ 'log.dirs': join(folder, 'data'), ...properties }).map(
      ([name, value]) => `${name}=${String(value).replaceAll('\\', '\\\\')}\n`,
    );
    await mkdir(folder, { recursive: true });
    await writeFile(join(folder, 'server.properties'), lines.join(''));
    await this.launch(['kafka.tools.StorageTool', 'format', '--config', 'server.properties', ...args]);
    while (this.isRunning) await sleep(20);
    if (this.child?.exitCode !== 0) throw await this.failure();
  }

  /** Resolves once the node serves clients. */
  async start(): Promise<void> {
    if (!this.isRunning) await this.launch(['kafka.Kafka', 'server.properties']);
    const deadline = Date.now() + START_TIMEOUT_MS;
    while (!(await readFile(this.logFile, 'utf8')).includes(STARTED)) {
      if (!this.isRunning || Date.now() > deadline) throw await this.failure();
      await sleep(100);
    }
  }

  /** Hands over its partitions first, unless the signal is SIGKILL. */
  async stop(signal: 'SIGTERM' | 'SIGKILL' = 'SIGTERM'): Promise<void> {
    if (!this.child || !this.isRunning) return;
    this.child.ref();
    this.child.kill(signal);
    if (signal === 'SIGTERM' && process.platform !== 'win32') this.thaw();
    await once(this.child, 'exit');
  }

  /** Leaves its connections open and unanswered. */
  freeze(): void {
    this.child?.kill('SIGSTOP');
  }

  thaw(): void {
    this.child?.kill('SIGCONT');
  }

  private get isRunning(): boolean {
    return this.child?.exitCode === null && this.child.signalCode === null;
  }

  private async launch(args: string[]): Promise<void> {
    const { folder, classPath, javaOptions } = this.settings;
    const log = await open(this.logFile, 'w');
    // Detached, so that Ctrl-C lets the pipelines commit before their broker goes.
    this.child = spawn(javaCommand(), [...LOGGING, ...javaOptions, '-cp', classPath, ...args], {
      cwd: folder,
      stdio: ['ignore', log.fd, log.fd],
      detached: true,
      windowsHide: true,
    });
    this.reaper.adopt(this.child);
    this.child.unref();
    await once(this.child, 'spawn').finally(() => log.close());
  }

  private async failure(): Promise<SidestreamError> {
    const log = (await readFile(this.logFile, 'utf8')).replace(/^\s+at .*\n/gm, '').slice(-SHOWN_LOG_CHARACTERS);
    return new SidestreamError('fatal', 'kafka_not_started', `The local Kafka did not start. Its log ends:\n${log}`);
  }
}
