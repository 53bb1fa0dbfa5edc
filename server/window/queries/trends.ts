import type { z } from 'zod';
import type { Trends, trendsSchema } from '../../../shared/alarm-queries.ts';
import { watchesOf } from '../../../shared/watch.ts';
import { REJECTED } from '../../model/batch.ts';
import { withDraft } from '../../model/draft.ts';
import { type Input, inputsOfWatch, LACKING } from '../../model/watch/inputs.ts';
import { currentRule, type HistorySnapshot } from '../history.ts';
import type { Columns } from '../rows.ts';
import type { Window } from '../window.ts';
import { compile } from './replay.ts';
import { ThinnedLine } from './thinned-line.ts';

/** How many of a line's times are kept, to learn its usual interval. */
const PACE_READINGS = 256;

class Trend {
  private readonly line: ThinnedLine;
  private readonly times: number[] = [];
  private readonly columnMs: number;

  constructor(
    private readonly from: number,
    private readonly to: number,
    private readonly columns: number,
    /** Undefined for the pipeline's value. `index` is in `Columns.inputs`. */
    private readonly input?: { kind: Input['kind']; index: number },
  ) {
    this.line = new ThinnedLine(columns, 1);
    this.columnMs = (to - from) / columns || 1;
  }

  add(columns: Columns, row: number): void {
    const [time, value] = [columns.time[row]!, this.valueAt(columns, row)];
    if (time < this.from || time > this.to || Number.isNaN(value)) return;
    this.line.add(Math.min(Math.floor((time - this.from) / this.columnMs), this.columns - 1), 0, time, value);
    if (this.times.length < PACE_READINGS) this.times.push(time);
  }

  runs(): number[][] {
    this.line.addPace(Float64Array.from(this.times));
    return this.line.runsOf(0, this.columnMs, true);
  }

  private valueAt({ value, inputs, band }: Columns, row: number): number {
    if (!this.input) return value[row]!;
    const tested = inputs[this.input.index]![row]!;
    if (this.input.kind === 'value') return tested;
    return tested === LACKING ? Number.NaN : (tested >> band[row]!) & 1;
  }
}

export async function trends(
  window: Window,
  history: HistorySnapshot,
  { lines, columns, watch: drafted }: z.infer<typeof trendsSchema>,
  signal: AbortSignal,
): Promise<Trends> {
  const rule = withDraft(currentRule(history), { watch: drafted }, history.plan.read);
  const { covered } = window;
  const inputs: Input[] = [];
  const byKey = new Map<number, Trend[]>();
  const ofAllKeys: Trend[] = [];
  const all = lines.map(({ key, watch: name, from = covered.from ?? 0, to = covered.to ?? 0 }) => {
    const watch = watchesOf(rule).find((each) => (each.name ?? null) === name);
    if (!watch) return undefined;
    const tested = watch.silent === undefined ? inputsOfWatch(watch, rule.bands).tested : undefined;
    if (tested && !inputs.some((input) => input.name === tested.name)) inputs.push(tested);
    const input = tested && { kind: tested.kind, index: inputs.findIndex((each) => each.name === tested.name) };
    const trend = new Trend(from, to, columns, input);
    const id = key === null ? null : window.keys.idOfText(key);
    if (id === null) ofAllKeys.push(trend);
    else byKey.set(id, [...(byKey.get(id) ?? []), trend]);
    return trend;
  });

  for await (const rows of window.scan(signal)) {
    await rows.route(compile(rule, window.keys));
    await rows.load('key', 'time');
    const read = await rows.loadInputs(inputs);
    for (let row = 0; row < read.length; row++) {
      if (read.band[row] === REJECTED) continue;
      for (const trend of ofAllKeys) trend.add(read, row);
      const own = byKey.get(read.key[row]!);
      if (own) for (const trend of own) trend.add(read, row);
    }
  }
  return { lines: all.map((trend) => trend?.runs() ?? []), covered };
}
