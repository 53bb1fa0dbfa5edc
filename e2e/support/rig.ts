import { randomBytes } from 'node:crypto';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { MAIN } from '../../scripts/set-up.js';
import { Child, type ChildOptions, type Ending } from './child.ts';
import { type ClusterOptions, startCluster, type TestCluster } from './cluster.ts';
import { Instance } from './instance.ts';
import { type Codec, Judge, LIGHT_JAVA, RUN_PEER } from './judge.ts';

type Args = (string | number)[];

export interface LoadOptions {
  format?: 'csv' | 'json';
  codec?: Codec;
  seed?: number;
  /** Records a second; by default as fast as it can. */
  rate?: number;
}

export type Audit = Record<'high' | 'low' | 'missing' | 'repeated' | 'wrongSide' | 'outOfOrder', number>;
export const FLAWLESS = { missing: 0, repeated: 0, wrongSide: 0, outOfOrder: 0 };

let sharedJudge: Judge | undefined;

/** Ends the judge that the rigs of this process have shared. Otherwise it ends with the process. */
export function dismissJudge(): void {
  sharedJudge?.close();
  sharedJudge = undefined;
}

/** All that one test starts and makes. It is removed when the test ends. */
export class Rig {
  /** The working folder of every command. */
  readonly folder = mkdtempSync(join(tmpdir(), 'sidestream-test-'));
  /** Also given to every command as KAFKA_BROKERS. */
  brokers = process.env.KAFKA_BROKERS ?? '';
  private readonly id = randomBytes(4).toString('hex');
  private readonly children: Child[] = [];
  private instances = 0;
  private usedKafka = false;
  private own: { kafka: TestCluster; judge: Judge } | undefined;

  /** `clusterDefaults` are for `ownKafka`. */
  constructor(private readonly clusterDefaults: ClusterOptions = {}) {}

  get judge(): Judge {
    if (this.own) return this.own.judge;
    this.usedKafka = true;
    sharedJudge ??= new Judge(this.brokers);
    return sharedJudge;
  }

  /** A topic or pipeline name that no other test has. Topics whose names contain it are deleted afterwards. */
  name(word: string): string {
    this.usedKafka = true;
    return `${word}-${this.id}`;
  }

  /** Creates a topic and gives its name. */
  async topic(word: string, partitions = 1, config = {}): Promise<string> {
    await this.judge.createTopic(this.name(word), partitions, config);
    return this.name(word);
  }

  /** Writes a file in the folder and gives its path. */
  file(name: string, content: string | Uint8Array): string {
    const path = join(this.folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
    return path;
  }

  spawn(command: string, args: Args, options: ChildOptions = {}): Child {
    const env = { KAFKA_BROKERS: this.brokers, ...options.env };
    const child = new Child(command, args, { cwd: this.folder, ...options, env });
    this.children.push(child);
    return child;
  }

  /** The built command with just these arguments. */
  sidestream(args: Args, options?: ChildOptions): Child {
    return this.spawn(process.execPath, [MAIN, ...args], options);
  }

  /** The same, to its end. */
  run(args: Args, options?: ChildOptions): Promise<Ending> {
    return this.sidestream(args, options).ended;
  }

  /** The command with a free port and, unless `args` names one, a state folder of its own. */
  start(args: Args, options?: ChildOptions): Promise<Instance> {
    const state = args.includes('--state') ? [] : ['--state', `state-${++this.instances}`];
    return new Instance((port) => this.sidestream([...args, ...state, '--port', port], options)).restart();
  }

  /** Starts a cluster that this test may break. The judge, the tools and later commands use it from now on. */
  async ownKafka(options: ClusterOptions = {}): Promise<TestCluster> {
    const kafka = await startCluster({ ...this.clusterDefaults, ...options }, { ...console, info() {} });
    this.brokers = kafka.brokers.join(',');
    this.own = { kafka, judge: new Judge(this.brokers) };
    return kafka;
  }

  /** Writes seeded readings from 1,000 sensors, and tells how they split at 30. */
  async load(topic: string, count: number, options: LoadOptions = {}): Promise<{ high: number; low: number }> {
    const { format = 'csv', codec = 'lz4', seed = 1, rate = 0 } = options;
    return JSON.parse(await this.peer('Load', topic, format, count, codec, seed, rate).output());
  }

  /** Compares committed output with what `load` wrote. With the threshold `any`, either side will do. */
  async audit(count: number, high: string, low: string, threshold: number | 'any' = 30): Promise<Audit> {
    const audit = this.peer('Audit', count, high, low, threshold);
    // It exits with 1 when it finds a fault, which is for the test to report.
    return JSON.parse((await audit.ended).stdout || (await audit.output()));
  }

  kcat(args: Args, input?: string | Uint8Array): Promise<string> {
    return this.spawn('kcat', ['-b', this.brokers, ...args], { input }).output();
  }

  /** What every process has printed to stderr, for a test that has failed. */
  logs(): string {
    return this.children.map(({ pid, stderr }) => stderr && `Process ${pid}:\n${stderr.slice(-4000)}\n`).join('');
  }

  async close(): Promise<void> {
    await Promise.all(this.children.map((child) => child.kill()));
    if (this.own) {
      this.own.judge.close();
      await this.own.kafka.stop();
    } else if (this.usedKafka) {
      const topics = (await this.judge.topics()).filter((topic) => topic.includes(this.id));
      for (const topic of topics) await this.judge.deleteTopic(topic);
    }
    rmSync(this.folder, { recursive: true, force: true });
  }

  private peer(program: string, ...args: Args): Child {
    return this.spawn(RUN_PEER, [program, this.brokers, ...args], { env: LIGHT_JAVA });
  }
}
