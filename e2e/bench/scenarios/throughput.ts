import { join } from 'node:path';
import { ROOT } from '../../../scripts/set-up.js';
import type { Bench, Scenario } from '../bench.ts';
import { withPage } from '../browser.ts';
import { type Input, type InputPlan, loadedInput } from '../inputs.ts';
import { ownThresholds } from '../outputs.ts';
import { type FlinkJob, flinkRaces, goRace, type Lap, type OurJob, sidestreamRace } from '../race.ts';
import { AVRO_SCHEMA_FILE, withRegistry } from '../registry.ts';
import { atLeast, atMost, compared, type Row, type Target } from '../report.ts';
import { alternate, type Result } from '../rounds.ts';
import type { Work } from '../sidestream.ts';

/** For work that is slower than the plain split of CSV. */
export const FEWER = 12_000_000;

const LAP_ROWS: [figure: keyof Lap, label: string, unit: string][] = [
  ['rate', 'rate', 'records/s'],
  ['cpuSeconds', 'CPU time', 's'],
  ['peakMegabytes', 'peak memory', 'MB'],
];

export function lapRows(title: string, result: Result<Lap>, targets: Partial<Record<keyof Lap, Target>> = {}): Row[] {
  return LAP_ROWS.map(([figure, label, unit]) =>
    compared(result, figure, { measure: `${title}: ${label}`, unit, target: targets[figure] }),
  );
}

const againstFlink = (bench: Bench, input: Input, ours?: OurJob, flink?: FlinkJob) =>
  alternate(bench, sidestreamRace(bench, input, ours), flinkRaces(bench, input, flink));

function plain(title: string, plan: InputPlan): Scenario {
  const targets = { rate: atLeast(2.7, 3), cpuSeconds: atMost(1 / 3, 1 / 5), peakMegabytes: atMost(0.6, 1 / 3) };
  return async (bench) => {
    const input = await loadedInput(bench, plan);
    const ours = sidestreamRace(bench, input);
    return [
      ...lapRows(title, await alternate(bench, ours, { 'franz-go': goRace(input) }), { rate: atLeast(1.5, 2) }),
      ...(bench.options.onlyOurs ? [] : lapRows(title, await againstFlink(bench, input), targets)),
    ];
  };
}

/** Both ways of shaping write the same text, so one Flink job does the work of either. */
function shaped(title: string, work: Work): Scenario {
  return async (bench) => {
    const input = await loadedInput(bench, { count: FEWER });
    const expected = { isShaped: true };
    const result = await againstFlink(bench, input, { work, expected }, { program: 'FlinkShapes', expected });
    return lapRows(title, result, { rate: atLeast(1.5, 2) });
  };
}

function registered(title: string, format: Input['format'], flink: FlinkJob): Scenario {
  return async (bench) => {
    const input = await loadedInput(bench, { format, count: FEWER });
    const result = await withRegistry((url) =>
      againstFlink(bench, input, { work: { read: { registry: { url } } } }, flink),
    );
    return lapRows(title, result, { rate: atLeast(1.8, 2) });
  };
}

export const csv = plain('CSV', {});
export const json = plain('JSON', { format: 'json', count: FEWER });
export const avro = registered('Avro', 'avro', { program: 'FlinkAvro', args: [AVRO_SCHEMA_FILE] });
export const protobuf = registered('Protobuf', 'protobuf', { program: 'FlinkProtobuf' });
export const processFunction = shaped('Process function', { process: join(ROOT, 'docs/examples/code/sensors.ts') });
export const shapes = shaped('Shapes', {
  shapes: { high: 'SensorReading({key},{time},{value})', low: '({key},{time},{value})' },
});

/** Flink does only the plain split of the same input, whose first quarter lasts until the page has loaded. */
export const busy: Scenario = async (bench) => {
  const input = await loadedInput(bench, { keys: 100_000, count: 40_000_000 });
  const work = { rule: { keys: ownThresholds(input.keys), watch: { band: 'high' } } };
  const result = await withPage((page) => againstFlink(bench, input, { work, page, expected: { rule: 'own' } }));
  return lapRows('Page open, 100,000 own thresholds, episodes', result, { rate: atLeast(1.5, 2.5) });
};
