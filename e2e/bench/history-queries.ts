// Each query on history as our HTTP API and DuckDB are asked it, and how their answers are compared.

import assert from 'node:assert/strict';
import type { Chart, Coverage, Distribution, EpisodePage, KeyPage, Preview } from '../../shared/window.ts';
import { FIRST_TIME, type Input } from './inputs.ts';
import { THRESHOLD } from './outputs.ts';
import { atLeast, type Target } from './report.ts';
import { sum } from './statistics.ts';

const CHART_COLUMNS = 600;
/** Keeps a value that is on the edge of a bin from being rounded into the bin below. */
const EDGE_SLACK = 1e-12;

/** What sets a query apart from all earlier ones, so that no answer can be remembered. */
export interface Variant {
  threshold: number;
  from: number;
  to: number;
  /** Of all the readings. */
  pin: string;
}

/** Drafts go up from the middle of the values, where episodes are most, to where under 1% are above. */
export const variantOf = (turn: number, { count }: Input, pin: string): Variant => ({
  pin,
  threshold: Number((THRESHOLD + 0.01 + (turn % 5) * 5 + Math.floor(turn / 5) * 0.1).toFixed(2)),
  from: FIRST_TIME + 1 + turn * 3,
  to: FIRST_TIME + count,
});

export interface Query<Answer = { covered: Coverage }, Row extends unknown[] = unknown[]> {
  title: string;
  target: Target;
  path: string;
  body(variant: Variant): object;
  sql(variant: Variant, ours: Answer): string;
  /** Throws unless both say the same. */
  compare(ours: Answer, theirs: Row[]): void;
}

const range = ({ from, to }: Variant) => ({ from, to });
/** `to` lies past the last reading, so DuckDB is spared that test. */
const inRange = ({ from }: Variant) => `FROM readings WHERE time >= ${from}`;
/** A bare number with a point would be a DECIMAL. */
const double = (value: number) => `'${value}'::DOUBLE`;

/** As the page asks during a drag, with the pin of its range. */
const counts: Query<Preview, [high: number]> = {
  title: 'Counts for a draft',
  target: atLeast(10, 30),
  path: 'preview',
  body: ({ threshold, pin }) => ({ all: true, pin, threshold, countsOnly: true }),
  sql: ({ threshold }) => `SELECT count_if(value > ${double(threshold)}) FROM readings`,
  compare: ({ bands, covered }, [row]) => assert.deepEqual(bands, { low: covered.readings - row![0], high: row![0] }),
};

/** Without a pin, the broker is first asked whether the topic has grown. */
const freshCounts: typeof counts = {
  ...counts,
  title: 'Counts for a draft, without a pin',
  body: ({ threshold }) => ({ all: true, threshold, countsOnly: true }),
};

/** DuckDB is given our bins, and is not asked for percentiles. */
const histogram: Query<Distribution, [bin: number, count: number]> = {
  title: 'Histogram',
  target: atLeast(1, 2),
  path: 'distribution',
  body: range,
  sql(variant, ours) {
    const { from, to, counts } = ours.histogram!;
    const bin = `floor((value - ${double(from)}) * ${double(counts.length / (to - from))} + ${EDGE_SLACK})::INTEGER`;
    return `SELECT ${bin} AS bin, count(*) ${inRange(variant)} GROUP BY bin`;
  },
  compare(ours, rows) {
    const { below, counts, above } = ours.histogram!;
    const theirs = new Array<number>(counts.length + 2).fill(0);
    for (const [bin, count] of rows) theirs[Math.min(Math.max(bin, -1), counts.length) + 1]! += count;
    assert.deepEqual([below, ...counts, above], theirs);
  },
};

const chart: Query<Chart, [column: number, isHigh: boolean, min: number, max: number, count: number]> = {
  title: 'Chart',
  target: atLeast(1, 2),
  path: 'chart',
  body: (variant) => ({ ...range(variant), columns: CHART_COLUMNS }),
  sql: (variant) => `
    SELECT (time - ${variant.from}) // ${Math.ceil((variant.to - variant.from) / CHART_COLUMNS)},
      value > ${THRESHOLD}, min(value), max(value), count(*)
    ${inRange(variant)} GROUP BY ALL`,
  compare({ totals, series }, rows) {
    for (const [band, name] of ['low', 'high'].entries()) {
      const theirs = rows.filter(([, isHigh]) => Number(isHigh) === band);
      const runs = series.filter((each) => each.band === band).flatMap(({ runs }) => runs);
      const drawn = Float64Array.from(runs.flatMap((run) => run.filter((_, at) => at % 2 === 1))).sort();
      assert.equal(totals.bands[name], sum(theirs.map((row) => row[4])));
      assert.equal(drawn[0], Math.min(...theirs.map((row) => row[2])));
      assert.equal(drawn.at(-1), Math.max(...theirs.map((row) => row[3])));
    }
  },
};

const keys: Query<KeyPage, [key: string, mean: number, ...exact: number[]]> = {
  title: 'Key table',
  target: atLeast(1, 2),
  path: 'keys',
  body: range,
  sql: (variant) => `
    SELECT key, avg(value), count(*), arg_max(value, time), min(value), max(value),
      sum((value > ${THRESHOLD})::INTEGER), max(time)
    ${inRange(variant)} GROUP BY key`,
  compare({ rows, total }, theirs) {
    assert.equal(total, theirs.length);
    assert.ok(rows.length > 0);
    for (const { key, mean, count, last, min, max, bands, lastSeen } of rows) {
      const [, theirMean, ...exact] = theirs.find(([theirKey]) => theirKey === key)!;
      assert.deepEqual([count, last, min, max, bands[1], lastSeen], exact);
      assert.ok(Math.abs(mean - theirMean) < 1e-6, `The mean of ${key} is ${theirMean}, not ${mean}.`);
    }
  },
};

/** DuckDB only counts where episodes begin. We also list them, with their lengths and peaks. */
const episodesSql = ({ threshold }: Variant) => `
    SELECT count_if(high AND NOT was_high) FROM (
      SELECT high, lag(high, 1, false) OVER (PARTITION BY key ORDER BY time) AS was_high
      FROM (SELECT key, time, value > ${double(threshold)} AS high FROM readings))`;

const episodes: Query<EpisodePage, [count: number]> = {
  title: 'The list of those episodes',
  target: atLeast(5, 10),
  path: 'episodes',
  body: ({ threshold }) => ({ all: true, threshold, watch: { band: 'high' } }),
  sql: episodesSql,
  compare: ({ count }, [row]) => assert.equal(count, row![0]),
};

/** As the page asks while a draft is tuned. */
const episodeCount: Query<Preview, [count: number]> = {
  target: episodes.target,
  body: episodes.body,
  title: 'Episodes for a draft',
  path: 'preview',
  sql: episodesSql,
  compare: ({ episodes }, [row]) => assert.equal(episodes!.count, row![0]),
};

export const QUERIES: Query[] = [counts, freshCounts, histogram, chart, keys, episodeCount, episodes];
