import type { Scenario } from '../bench.ts';
import { type InputPlan, loadedInput } from '../inputs.ts';
import { sidestreamRace } from '../race.ts';
import { repeat } from '../rounds.ts';
import { FEWER, lapRows } from './throughput.ts';

function alone(title: string, plan: InputPlan): Scenario {
  return async (bench) => {
    const input = await loadedInput(bench, plan);
    const ours = await repeat(bench, sidestreamRace(bench, input));
    return lapRows(`${title}, ${input.count.toLocaleString('en')} records`, { ours });
  };
}

/** Inputs that Sidestream was not tuned to. Each differs in one way from `lz4`, which is the usual one. */
export const VARIETY: Record<string, Scenario> = {
  lz4: alone('lz4', {}),
  uncompressed: alone('No compression', { codec: 'none' }),
  gzip: alone('gzip', { codec: 'gzip' }),
  snappy: alone('Snappy', { codec: 'snappy' }),
  zstd: alone('Zstandard', { codec: 'zstd' }),
  'partitions-1': alone('1 partition', { partitions: 1 }),
  'partitions-64': alone('64 partitions', { partitions: 64 }),
  'tiny-batches': alone('One-record batches', { batchBytes: 0, count: 500_000 }),
  nested: alone('1 kB nested JSON', { format: 'nested', count: 1_500_000 }),
  influx: alone('InfluxDB line protocol', { format: 'influx', count: FEWER }),
  quoted: alone('Quoted CSV', { format: 'quoted', count: FEWER }),
  'iso-times': alone('ISO times', { format: 'iso', count: FEWER }),
  'half-rejected': alone('Half rejected', { format: 'spoiled', count: FEWER }),
  tenfold: alone('Ten times the size', { count: 200_000_000 }),
};
