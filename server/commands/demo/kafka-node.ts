import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { open, readFile, rm, writeFile } from 'node:fs/promises';
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { SidestreamError } from '../../base/errors.ts';
import { javaCommand } from './kafka-jars.ts';

const START_TIMEOUT_MS = 120_000;
const SHOWN_LOG_CHARACTERS = 1500;
const STARTED = 'Kafka Server started';
/** Any id will do, as long as all nodes of a cluster have it. */
const CLUSTER_ID = Buffer.from('sidestream-local').toString('base64url');
const JAVA_OPTIONS = [
  '-Xmx1g',
  '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn',
  '-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info',
];

/**
 * Runs as a process of its own, and cleans up after this one, which cannot do so after `kill -9`. Each line of its
 * input is the id of the Java process, or empty while there is none. The input ends when this process does.
 */
const REAPER = `
let pid = '';
require('node:readline').createInterface({ input: process.stdin })
  .on('line', (line) => (pid = line))
  .on('close', () => {
    if (pid) try { process.kill(Number(pid), 'SIGKILL'); } catch {}
    require('node:fs').rmSync(process.argv[1], { recursive: true, force: true, maxRetries: 5 });
  });`;
/** So that Ctrl-C lets the pipelines commit before their broker goes. */
const DETACHED = { detached: true, windowsHide: true };

export type Properties = Record<string, string | number | boolean>;

/** One Kafka process, both broker and controller, with its data in a temporary folder. */
export class KafkaNode {
  readonly logFile: string;
  protected child: ChildProcess | undefined;
  private readonly reaper: Socket;

  constructor(
    private readonly classPath: string,
    private readonly folder = mkdtempSync(join(tmpdir(), 'sidestream-kafka-')),
  ) {
    this.logFile = join(folder, 'kafka.log');
    const reaper = spawn(process.execPath, ['-e', REAPER, folder], {
      stdio: ['pipe', 'ignore', 'ignore'],
      ...DETACHED,
    });
    reaper.unref();
    // Losing the reaper is no reason to end the process that it serves.
    this.reaper = (reaper.stdin as Socket).unref().on('error', () => {});
  }

  /** `args` are for `kafka-storage format`. */
  async format(properties: Properties, args: string[] = []): Promise<void> {
    const lines = Object.entries({ 'log.dirs': join(this.folder, 'data'), ...properties }).map(
      ([name, value]) => `${name}=${String(value).replaceAll('\\', '\\\\')}\n`,
    );
    await writeFile(join(this.folder, 'server.properties'), lines.join(''));
    const tool = ['kafka.tools.StorageTool', 'format', '--config', 'server.properties', '--cluster-id', CLUSTER_ID];
    await this.launch([...tool, ...args]);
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

  /** Kills it, as an orderly stop would only save data that is about to go. */
  async remove(): Promise<void> {
    await this.end('SIGKILL');
    await rm(this.folder, { recursive: true, force: true });
    this.reaper.end();
  }

  protected async end(signal: NodeJS.Signals): Promise<void> {
    if (!this.child || !this.isRunning) return;
    this.child.ref();
    this.child.kill(signal);
    await once(this.child, 'exit');
  }

  protected async launch(args: string[]): Promise<void> {
    const log = await open(this.logFile, 'w');
    const command = [...JAVA_OPTIONS, '-cp', this.classPath, ...args];
    this.child = spawn(javaCommand(), command, { cwd: this.folder, stdio: ['ignore', log.fd, log.fd], ...DETACHED });
    this.reaper.write(`${this.child.pid ?? ''}\n`);
    this.child.once('exit', () => this.reaper.write('\n')).unref();
    await once(this.child, 'spawn').finally(() => log.close());
  }

  private get isRunning(): boolean {
    return this.child?.exitCode === null && this.child.signalCode === null;
  }

  private async failure(): Promise<SidestreamError> {
    const log = (await readFile(this.logFile, 'utf8')).replace(/^\s+at .*\n/gm, '').slice(-SHOWN_LOG_CHARACTERS);
    return new SidestreamError('fatal', 'kafka_not_started', `The local Kafka did not start. Its log ends:\n${log}`);
  }
}
