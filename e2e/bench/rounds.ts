import type { Rig } from '../support/rig.ts';
import type { Bench } from './bench.ts';
import { median } from './statistics.ts';

/** A peer that is this many times slower than another in the first round cannot be the one to beat. */
const HOPELESS = 1.5;

type Figures = Record<string, number>;

/** One timed run. Audits take longer than the runs, so a costly one is made only in the first. */
export type Run<F> = (rig: Rig, isFirst: boolean) => Promise<F>;

export interface Result<F> {
  ours: F;
  /** The fastest. */
  peer?: { name: string; figures: F };
}

function mediansOf<F extends Figures>(runs: F[]): F {
  return Object.fromEntries(Object.keys(runs[0]!).map((name) => [name, median(runs.map((run) => run[name]!))])) as F;
}

async function runOnce<F extends Figures>(bench: Bench, name: string, run: Run<F>, round: number): Promise<F> {
  const figures = await bench.withRig((rig) => run(rig, round === 1));
  const shown = Object.entries(figures).map(([figure, value]) => `${figure} ${Number(value.toPrecision(4))}`);
  console.error(`  ${name}, run ${round}: ${shown.join(', ')}`);
  return figures;
}

/** The medians of Sidestream alone. */
export async function repeat<F extends Figures>(bench: Bench, run: Run<F>, count = bench.options.runs): Promise<F> {
  const runs: F[] = [];
  for (let round = 1; round <= count; round++) runs.push(await runOnce(bench, 'Sidestream', run, round));
  return mediansOf(runs);
}

/** The medians of several kinds of work by Sidestream, which take turns as in `alternate`. */
export async function inTurn<F extends Figures>(bench: Bench, runs: Record<string, Run<F>>): Promise<F[]> {
  const kinds = Object.entries(runs).map(([name, run]) => ({ name, run, done: [] as F[] }));
  for (let round = 1; round <= bench.options.runs; round++)
    for (const { name, run, done } of kinds) done.push(await runOnce(bench, name, run, round));
  return kinds.map(({ done }) => mediansOf(done));
}

/** Takes turns, so that a machine whose speed drifts treats everyone alike. `plain` is lighter work by Sidestream. */
export async function alternate<F extends Figures & { rate: number }>(
  bench: Bench,
  ours: Run<F>,
  peers: Record<string, Run<F>>,
  plain?: Run<F>,
): Promise<Result<F> & { plain?: F }> {
  const ourRuns: F[] = [];
  const plainRuns: F[] = [];
  let rivals = Object.entries(bench.options.onlyOurs ? {} : peers).map(([name, run]) => ({
    name,
    run,
    runs: [] as F[],
  }));
  const rateOf = ({ runs }: { runs: F[] }) => mediansOf(runs).rate;

  for (let round = 1; round <= bench.options.runs; round++) {
    if (plain) plainRuns.push(await runOnce(bench, 'Plain', plain, round));
    ourRuns.push(await runOnce(bench, 'Sidestream', ours, round));
    for (const { name, run, runs } of rivals) runs.push(await runOnce(bench, name, run, round));
    rivals.sort((a, b) => rateOf(b) - rateOf(a));
    rivals = rivals.filter((rival, _, [fastest]) => rateOf(rival) * HOPELESS >= rateOf(fastest!));
  }
  const [best] = rivals;
  return {
    ours: mediansOf(ourRuns),
    peer: best && { name: best.name, figures: mediansOf(best.runs) },
    plain: plain && mediansOf(plainRuns),
  };
}
