import { join } from 'node:path';
import { requireCommands } from '../../../scripts/system.js';
import type { Child } from '../../support/child.ts';
import type { Rig } from '../../support/rig.ts';
import type { Scenario } from '../bench.ts';
import { digestOf, type SensorFile, sensorFile } from '../files.ts';
import { THRESHOLD } from '../outputs.ts';
import { atLeast, compared } from '../report.ts';
import { alternate, type Run } from '../rounds.ts';
import { spawnSidestream } from '../sidestream.ts';

const AWK = `
  NR == 1 { print > "high.csv"; print > "low.csv"; next }
  { if ($3 > ${THRESHOLD}) print > "high.csv"; else print > "low.csv" }`;
const MILLER = `if ($temperature > ${THRESHOLD}) { tee > "high.csv", $* } else { tee > "low.csv", $* }`;

/** Megabytes a second, from the start of a command that writes high.csv and low.csv to its end. */
function timed(file: SensorFile, start: (rig: Rig) => Child): Run<{ rate: number }> {
  return async (rig) => {
    const began = performance.now();
    await start(rig).output();
    const seconds = (performance.now() - began) / 1000;
    for (const [band, digest] of Object.entries(file.digests)) {
      if ((await digestOf(join(rig.folder, `${band}.csv`))) !== digest) throw new Error(`${band}.csv is wrong.`);
    }
    return { rate: file.bytes / 1e6 / seconds };
  };
}

export const split: Scenario = async (bench) => {
  if (!bench.options.onlyOurs) requireCommands('mawk', 'mlr');
  const file = await sensorFile(bench, bench.scaled(1e9));
  const result = await alternate(
    bench,
    timed(file, (rig) =>
      spawnSidestream(bench, rig, ['split', file.path, '--threshold', THRESHOLD, '--out', rig.folder]),
    ),
    {
      mawk: timed(file, (rig) => rig.spawn('mawk', ['-F,', AWK, file.path])),
      Miller: timed(file, (rig) => rig.spawn('mlr', ['--csvlite', 'put', '-q', MILLER, file.path])),
    },
  );
  const measure = `\`split\` of ${Math.round(file.bytes / 1e6).toLocaleString('en')} MB of CSV into two files`;
  return [compared(result, 'rate', { measure, unit: 'MB/s', target: atLeast(2, 4) })];
};
