import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync } from 'node:fs';
import { mkdir, mkdtemp, open, readFile, rename, rm, writeFile } from 'node:fs/promises';
import type { Socket } from 'node:net';
import { homedir, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { SidestreamError } from '../../base/errors.ts';
import type { Log } from '../../base/log.ts';

const LEAST_JAVA = 17;

const INSTALL_COMMANDS: Partial<Record<NodeJS.Platform, string>> = {
  linux: '"sudo apt-get install default-jdk-headless maven" (on Fedora, "sudo dnf install java-latest-openjdk maven")',
  darwin: '"brew install --cask temurin" and "brew install maven"',
  win32: '"choco install temurin maven"',
};

const execute = promisify(execFile);

export const javaCommand = () => (process.env.JAVA_HOME ? join(process.env.JAVA_HOME, 'bin', 'java') : 'java');

function missingTool(code: string, finding: string): SidestreamError {
  const how = INSTALL_COMMANDS[process.platform] ?? "your system's packages";
  const needs = `A local Kafka needs Java ${LEAST_JAVA} or newer and Maven: install them with ${how}.`;
  return new SidestreamError('usage', code, `${finding} ${needs} Or name a running broker in KAFKA_BROKERS.`);
}

async function requireJava(): Promise<void> {
  const { stderr } = await execute(javaCommand(), ['-version']).catch(() => {
    throw missingTool('java_missing', `Java was not found (as "${javaCommand()}").`);
  });
  const version = Number(/version "(?:1\.)?(\d+)/.exec(stderr)?.[1]);
  if (version < LEAST_JAVA) throw missingTool('java_too_old', `This is Java ${version}.`);
}

const pomOf = (version: string) => `<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>sidestream</groupId><artifactId>local-kafka</artifactId><version>1</version>
  <dependencies>
    <dependency><groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>${version}</version></dependency>
    <dependency><groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version></dependency>
  </dependencies>
</project>
`;

export function cacheFolder(): string {
  const { SIDESTREAM_CACHE, XDG_CACHE_HOME } = process.env;
  return resolve(SIDESTREAM_CACHE || join(XDG_CACHE_HOME || join(homedir(), '.cache'), 'sidestream'));
}

async function download(version: string, folder: string): Promise<void> {
  await writeFile(join(folder, 'pom.xml'), pomOf(version));
  const args = ['--quiet', '--batch-mode', 'dependency:copy-dependencies', '-DoutputDirectory=.'];
  // On Windows, Maven is a batch file.
  await execute('mvn', args, { cwd: folder, shell: process.platform === 'win32' }).catch((cause) => {
    if (cause.code === 'ENOENT') throw missingTool('maven_missing', 'Maven was not found (as "mvn").');
    const [firstLine] = `${cause.stdout}${cause.stderr}`.trim().split('\n');
    const message = `Maven could not fetch Kafka ${version}. Check the network and Maven's settings. ${firstLine}`;
    throw new SidestreamError('fatal', 'kafka_not_fetched', message, { cause });
  });
}

/** A folder of the cache, which `fill` makes on first use. */
export async function cached(name: string, fill: (folder: string) => Promise<void>): Promise<string> {
  const folder = join(cacheFolder(), name);
  if (existsSync(folder)) return folder;
  await mkdir(cacheFolder(), { recursive: true });
  // The folder appears whole or not at all, even if this is interrupted or another process does the same.
  const partial = await mkdtemp(`${folder}.partial-`);
  try {
    await fill(partial);
    await rename(partial, folder);
  } catch (error) {
    await rm(partial, { recursive: true, force: true });
    if (!existsSync(folder)) throw error;
  }
  return folder;
}

/** The class path of Apache Kafka's official jars, which are fetched on first use. */
export async function kafkaClassPath(version: string, log: Log): Promise<string> {
  await requireJava();
  const name = `kafka-${version}`;
  const folder = await cached(name, (partial) => {
    log.info(`Fetching Apache Kafka ${version} into ${join(cacheFolder(), name)}. This happens once.`);
    return download(version, partial);
  });
  return join(folder, '*');
}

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
