import { formatCount, formatShare } from '../../../shared/format.ts';
import type { ReadSettings } from '../../../shared/read-settings.ts';
import { REJECT_REASONS } from '../../../shared/reject-reasons.ts';
import type { Rule } from '../../../shared/rule.ts';
import type { Totals } from '../../../shared/status.ts';
import { CHUNK_BYTES, FileRows } from '../../connectors/file/rows.ts';
import { linesAt } from '../../connectors/file/scans.ts';
import { FileText, type Text } from '../../connectors/file/text.ts';
import { refuseUnclearHour } from '../../detect/hour-guard.ts';
import { ValueCheck } from '../../detect/value-check.ts';
import { Batch, REJECTED } from '../../model/batch.ts';
import { totalsOf } from '../../model/checkpoint.ts';
import { Computer } from '../../model/compute.ts';
import { Conditions } from '../../model/conditions.ts';
import { Formulas } from '../../model/formulas.ts';
import type { KeyState } from '../../model/key-state.ts';
import { KeyTable } from '../../model/key-table.ts';
import { CompiledRule, route } from '../../model/route.ts';
import type { RowFields } from '../../read/csv/summary-rows.ts';

const EXAMPLE_BYTES = 80;

/** A rejected record, and the byte at which it begins. */
export interface Example {
  position: number;
  text: string;
}

/** Plain data, so that it can pass between threads. `examples` has the first of each reason. */
const nothingCounted = () => ({
  byBand: new Float64Array(REJECTED + 1),
  /** Readings that do not satisfy the condition, by band. */
  leftOut: new Float64Array(REJECTED),
  byReason: new Float64Array(REJECT_REASONS.length),
  examples: [] as Example[],
});
type Counted = ReturnType<typeof nothingCounted>;

/** What `split` has counted, and how it says so. */
class Tally {
  private counted = nothingCounted();

  constructor(
    private readonly bands: string[],
    private readonly hasCondition: boolean,
  ) {}

  add(batch: Batch, passes: Uint8Array | undefined): void {
    const { byBand, leftOut, byReason, examples } = this.counted;
    const { length, band, reason } = batch;
    for (let row = 0; row < length; row++) {
      byBand[band[row]!]!++;
      if (band[row] === REJECTED && byReason[reason[row]!]!++ === 0) examples[reason[row]!] = exampleOf(batch, row);
    }
    for (let row = 0; passes && row < length; row++) if (passes[row] === 0) leftOut[band[row]!]!++;
  }

  /** Begins again from nothing. */
  take(): Counted {
    const { counted } = this;
    this.counted = nothingCounted();
    return counted;
  }

  /** Adds what was counted later in the file. */
  absorb({ byBand, leftOut, byReason, examples }: Counted): void {
    for (const [band, count] of leftOut.entries()) this.counted.leftOut[band]! += count;
    for (const [band, count] of byBand.entries()) this.counted.byBand[band]! += count;
    for (const [reason, count] of byReason.entries()) {
      this.counted.byReason[reason]! += count;
      if (count > 0) this.counted.examples[reason] ??= examples[reason]!;
    }
  }

  /** With a condition, `outputs` has the readings of each band that satisfy it. */
  totals(): Totals & { outputs?: Totals['bands'] } {
    const { byBand, leftOut } = this.counted;
    const passed = this.bands.map((_, band) => byBand[band]! - leftOut[band]!);
    return {
      ...totalsOf(this.bands, byBand, byBand[REJECTED]!),
      ...(this.hasCondition && { outputs: totalsOf(this.bands, passed, 0).bands }),
    };
  }

  /** `paths` are those of the bands, followed by that of the rejects. */
  table(paths: string[] = []): string {
    const { in: all, bands, rejected, outputs } = this.totals();
    const satisfying = (name: string) =>
      outputs && name !== 'rejected'
        ? `${formatCount(outputs[name]!).padStart(formatCount(all).length)} satisfy --where  `
        : '';
    const counts = [...this.bands.map((name) => [name, bands[name]!] as const), ['rejected', rejected] as const];
    const nameWidth = Math.max(...counts.map(([name]) => name.length));
    const cells = (name: string, count: number) =>
      `${name.padEnd(nameWidth)}  ${formatCount(count).padStart(formatCount(all).length)}`;
    const lines = counts.map(([name, count], index) =>
      `${cells(name, count)}  ${formatShare(count, all).padStart('>99.9%'.length)}  ${satisfying(name)}${paths[index] ?? ''}`.trimEnd(),
    );
    return [cells('in', all), ...lines].join('\n');
  }

  /** A line for each reason, with its first example. A pipe cannot be read again to count its lines. */
  async explainRejects(text: Text): Promise<string[]> {
    const { byReason, examples } = this.counted;
    const positions = examples.flatMap(({ position }) => position).sort((a, b) => a - b);
    const lines = text instanceof FileText && positions.length > 0 ? await linesAt(text, positions) : undefined;
    return examples.flatMap(({ position, text: record }, index) => {
      const place = lines ? `on line ${lines[positions.indexOf(position)]}` : `at byte ${position}`;
      return `Rejected ${byReason[index]} as ${REJECT_REASONS[index]!.replaceAll('_', ' ')}, first ${place}: ${record}`;
    });
  }
}

function exampleOf(batch: Batch, row: number): Example {
  const start = batch.start[row]!;
  const end = Math.min(batch.end[row]!, start + EXAMPLE_BYTES);
  const text = batch.data.bytes.toString('utf8', start, end).replace(/\p{Cc}/gu, ' ');
  const detail = batch.details.get(row);
  const shown = `${text}${end < batch.end[row]! ? '…' : ''}${detail ? `\n  ${detail}.` : ''}`;
  return { position: batch.positionOf(row), text: shown };
}

/** What is to be done with a text. */
export interface SplitPlan {
  read: ReadSettings;
  rule: Rule;
  where: string | undefined;
  /** The settings that were given, if the value was guessed as the only number. */
  guessedUnder?: ReadSettings;
  /** They tell a spreadsheet's summary rows from readings, even if `read` leaves them out. */
  fields?: RowFields;
}

export const formulasOf = ({ read, rule, where }: SplitPlan) =>
  new Formulas({ read, rule, outputs: { where: { where } } });

/** Reads, routes and counts a text, a chunk at a time. */
export class Splitter {
  /** Where it goes on. May be set to any position between two records. */
  next = 0;
  sawEnd = false;
  readonly tally: Tally;
  /** With a condition: 0 for each reading of the last batch that does not satisfy it. */
  passes: Uint8Array | undefined;
  readonly values: ValueCheck | undefined;
  private readonly batch = new Batch();
  private readonly computer: Computer;
  private readonly state: KeyState;
  private readonly conditions: Conditions;
  private readonly rule: CompiledRule;

  private constructor(
    readonly text: Text,
    readonly rows: FileRows,
    private readonly plan: SplitPlan,
    formulas: Formulas,
    private readonly writtenAt: number | undefined,
  ) {
    const { rule, guessedUnder } = plan;
    this.values = guessedUnder && new ValueCheck({ given: guessedUnder });
    this.computer = new Computer(formulas);
    this.state = this.computer.newState();
    this.conditions = new Conditions(formulas, rule.bands);
    this.rule = new CompiledRule(rule, new KeyTable());
    this.tally = new Tally(rule.bands, formulas.hasConditions);
  }

  /** Without `writtenAt`, as for a pipe, the present stands in for the records' stamps. */
  static async open(text: Text, plan: SplitPlan, writtenAt?: number): Promise<Splitter> {
    const formulas = formulasOf(plan);
    const rows = new FileRows(formulas.forReader(plan.read), false, undefined, plan.fields);
    await rows.readTop(text);
    return new Splitter(text, rows, plan, formulas, writtenAt);
  }

  /** Goes past `until` only to finish a record. The batch is reused. */
  async step(until = Number.POSITIVE_INFINITY): Promise<Batch> {
    const { batch, next } = this;
    this.sawEnd = await this.rows.fill(batch, this.text, next, Math.min(CHUNK_BYTES, until - next));
    this.next = batch.next;
    batch.writtenAt = this.writtenAt ?? Date.now();
    refuseUnclearHour(batch);
    await this.values?.check(batch, this.plan.read);
    this.computer.run(batch, this.state);
    this.rule.identify(batch);
    route(batch, this.rule);
    if (this.conditions.has(0))
      this.passes = this.conditions.test(0, batch).map((passes, row) => passes | +(batch.band[row] === REJECTED));
    this.tally.add(batch, this.passes);
    return batch;
  }
}
