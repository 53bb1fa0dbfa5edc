import { memo } from 'react';
import type { TrendLine, Trends } from '../../shared/alarm-queries.ts';
import { hasTimes } from '../address/view.ts';
import { valuesOf } from '../charts/plot.ts';
import { type Range, shareOf } from '../charts/scale.ts';
import { call, pipelineUrl } from '../connection/http.ts';
import { usePolled } from '../hooks/use-polled.ts';
import { isDown } from '../pipeline/state-label.ts';
import { beforeEpisode } from './links.ts';
import type { Source } from './sources.tsx';
import type { ListedAlarm } from './use-alarms.ts';

const INTERVAL_MS = 15_000;

export interface Trend {
  time: Range;
  runs: number[][];
}

/** From before the alarm up to now. Where the readings carry no time, it is all of them. */
function lineOf({ alarm, source }: ListedAlarm): TrendLine {
  const { key, watch, start, durationMs } = alarm;
  if (!hasTimes(source.store.view.info)) return { key, watch };
  return { key, watch, from: beforeEpisode(source, alarm), to: start + durationMs };
}

async function trendsOf({ name }: Source, alarms: ListedAlarm[], signal: AbortSignal): Promise<[string, Trend][]> {
  const lines = alarms.map(lineOf);
  const range =
    lines[0]!.from === undefined
      ? { all: true }
      : { from: Math.min(...lines.map(({ from }) => from!)), to: Math.max(...lines.map(({ to }) => to!)) };
  const body = { ...range, only: lines.map(({ key }) => key), lines };
  const reply = await call<Trends>(pipelineUrl(name, 'trends'), { body, signal });
  return alarms.map(({ id }, at) => {
    const { from = reply.covered.from ?? 0, to = reply.covered.to ?? 0 } = lines[at]!;
    return [id, { time: [from, to], runs: reply.lines[at]! }];
  });
}

/** By the id of the alarm. The history's cards report a source that cannot be read, so here the old lines just stay. */
export function useTrends(sources: Source[], alarms: ListedAlarm[]): Map<string, Trend> | undefined {
  return usePolled<Map<string, Trend>>({
    key: sources,
    versionOf: () => String(alarms.map(({ id, source }) => `${id} ${source.leadMs}`).sort()),
    intervalMs: INTERVAL_MS,
    async load(signal, previous) {
      const loads = sources.map((source) => {
        const own = alarms.filter((each) => each.source.name === source.name);
        const isReadable = !source.isLost && !isDown(source.store.view.status.state);
        return own.length > 0 && isReadable ? trendsOf(source, own, signal).catch(() => []) : [];
      });
      const kept = [...(previous ?? [])].filter(([id]) => alarms.some((alarm) => alarm.id === id));
      return new Map([...kept, ...(await Promise.all(loads)).flat()]);
    },
  });
}

/** In a box of 100 by 100. A run of one reading is a dot. */
export const pathOf = ({ time, runs }: Trend, values: Range): string =>
  runs
    .map((run) => run.map((part, at) => (100 * (at % 2 ? 1 - shareOf(values, part) : shareOf(time, part))).toFixed(1)))
    .map((points) => `M${points.join(' ')}h0`)
    .join('');

/** The tested field as a small line, with its limit. The words beside it say the same. */
export const SmallTrend = memo(function SmallTrend({ trend, limit }: { trend?: Trend; limit: number | null }) {
  if (!trend?.runs.length || trend.time[0] === trend.time[1]) return <span className="trend" />;
  const all = [...valuesOf(trend.runs), ...(limit === null ? [] : [limit])];
  const [least, most] = [Math.min(...all), Math.max(...all)];
  // Without a limit the line is only about change, and noise should not fill the height.
  const margin = (most - least) * (limit === null ? 0.25 : 0) || +(most === least);
  const values: Range = [least - margin, most + margin];
  return (
    <svg className="trend" viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true">
      {limit !== null && <path className="trend-limit" d={`M0 ${100 * (1 - shareOf(values, limit))}h100`} />}
      <path className="trend-line" d={pathOf(trend, values)} />
    </svg>
  );
});
