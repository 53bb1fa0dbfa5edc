import { rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { availableParallelism } from 'node:os';
import { dirname, join } from 'node:path';
import { RUN_PEER } from '../support/judge.ts';
import type { Rig } from '../support/rig.ts';
import type { Input } from './inputs.ts';

/** The part of `@duckdb/node-api` that is used. It is no dependency, so its own types are not at hand. */
interface Connection {
  runAndReadAll(sql: string): Promise<{ getRowsJS(): unknown[][] }>;
  closeSync(): void;
}
interface Database {
  connect(): Promise<Connection>;
  closeSync(): void;
}
interface Client {
  version(): string;
  DuckDBInstance: { create(path: string, options: Record<string, string>): Promise<Database> };
}

export interface DuckDb {
  name: string;
  /** Whole numbers come as numbers. */
  rows<Row extends unknown[]>(sql: string): Promise<Row[]>;
}

async function installClient(rig: Rig): Promise<Client> {
  const install = rig.spawn('bash', ['-c', 'source lib.sh && duckdb_folder'], { cwd: dirname(RUN_PEER) });
  return createRequire(join((await install.output()).trim(), 'package.json'))('@duckdb/node-api');
}

/** Keys are an enum, which groups faster than text, and rows are in time order, which lets it skip by time. */
async function copyTopic(rig: Rig, duckDb: DuckDb, { topic, keys }: Input): Promise<void> {
  await rig.spawn('bash', ['-c', 'exec kcat -b "$KAFKA_BROKERS" -C -t "$0" -e -q > readings.csv', topic]).output();
  const csv = join(rig.folder, 'readings.csv');
  await duckDb.rows(`
    CREATE TYPE sensor AS ENUM (SELECT 'sensor_' || range FROM range(${keys}));
    CREATE TABLE readings AS
      SELECT key::sensor AS key, time, value
      FROM read_csv('${csv}', header = false, columns = { key: VARCHAR, time: BIGINT, value: DOUBLE })
      ORDER BY time;
    CHECKPOINT`);
  rmSync(csv);
}

/** DuckDB in this process, on all cores, with the topic's readings as the table `readings` in a file of its own. */
export async function withDuckDb<T>(rig: Rig, input: Input, work: (duckDb: DuckDb) => Promise<T>): Promise<T> {
  const client = await installClient(rig);
  const options = { threads: String(availableParallelism()), autoinstall_known_extensions: 'false' };
  const database = await client.DuckDBInstance.create(join(rig.folder, 'readings.duckdb'), options);
  const connection = await database.connect();
  const plain = (cell: unknown) => (typeof cell === 'bigint' ? Number(cell) : cell);
  const duckDb: DuckDb = {
    name: `DuckDB ${client.version()}`,
    rows: async <Row>(sql: string) =>
      (await connection.runAndReadAll(sql)).getRowsJS().map((row) => row.map(plain) as Row),
  };
  try {
    console.error(`  Copying ${input.topic} into ${duckDb.name}`);
    await copyTopic(rig, duckDb, input);
    return await work(duckDb);
  } finally {
    connection.closeSync();
    database.closeSync();
  }
}
