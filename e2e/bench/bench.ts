import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startCluster, type TestCluster } from '../support/cluster.ts';
import { dismissJudge, Rig } from '../support/rig.ts';
import type { Row } from './report.ts';

export interface Options {
  runs: number;
  scale: number;
  onlyOurs: boolean;
  parallelism: number[];
  hour: number;
  readings: number;
  distinct: boolean;
  node: string[];
}

export type Scenario = (bench: Bench) => Promise<Row[]>;

/** What all scenarios share: the options, a broker and a folder for input files. */
export class Bench {
  private constructor(
    readonly options: Options,
    readonly folder: string,
    private readonly ownKafka?: TestCluster,
  ) {}

  static async open(options: Options): Promise<Bench> {
    const folder = join(tmpdir(), 'sidestream-bench');
    if (process.env.KAFKA_BROKERS) {
      mkdirSync(folder, { recursive: true });
      return new Bench(options, folder);
    }
    const kafka = await startCluster({}, { ...console, info: console.error });
    process.env.KAFKA_BROKERS = kafka.brokers.join(',');
    return new Bench(options, mkdtempSync(`${folder}-`), kafka);
  }

  scaled(size: number): number {
    return Math.ceil(size * this.options.scale);
  }

  /** Gives `work` new names and a new folder, and removes all that it started and made. */
  async withRig<T>(work: (rig: Rig) => Promise<T>): Promise<T> {
    const rig = new Rig();
    try {
      return await work(rig);
    } catch (error) {
      console.error(rig.logs());
      throw error;
    } finally {
      await rig.close();
    }
  }

  async close(): Promise<void> {
    dismissJudge();
    if (!this.ownKafka) return;
    await this.ownKafka.stop();
    rmSync(this.folder, { recursive: true });
  }
}
