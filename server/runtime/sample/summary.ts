import { MAX_SHOWN_BYTES } from '../../../shared/protocol.ts';
import type { SampleRecord, SampleSummary } from '../../../shared/setup.ts';
import { ascii } from '../../base/bytes.ts';
import { type Batch, REJECTED } from '../../model/batch.ts';
import { Computer } from '../../model/compute.ts';
import { Formulas } from '../../model/formulas.ts';
import type { KeyState } from '../../model/key-state.ts';
import { KeyTable } from '../../model/key-table.ts';
import type { Cursor, FieldReader } from '../../model/source.ts';
import { shownKey, shownReading, shownText } from '../../model/summary.ts';
import { fallOf } from '../../model/time-order.ts';
import { isUnclearNumber } from '../../read/numbers.ts';

const SHOWN_RECORDS = 5;

const asJson = (_name: string, part: unknown) => (typeof part === 'bigint' ? String(part) : part);

function recordOf(batch: Batch, row: number, hasGroup: boolean, decoded: unknown): SampleRecord {
  const { text: raw, key, time, value } = shownReading(batch, row, 0, 0);
  const text = decoded === undefined ? raw : JSON.stringify(decoded, asJson).slice(0, MAX_SHOWN_BYTES);
  if (batch.band[row] === REJECTED) return { text, key: '', time: null, value: null, reason: batch.reasonOf(row) };
  const group = hasGroup && { group: shownText(batch, batch.groupStart[row]!, batch.groupEnd[row]!) };
  return { text, key, ...group, time, value: Number.isNaN(value) ? null : value, reason: null };
}

function unclearNumberIn({ fields, length, data: { bytes } }: Batch, index: number): string | undefined {
  const { number, start, end } = fields[index]!;
  for (let row = 0; row < length; row++) {
    if (start[row]! < 0 || !Number.isNaN(number[row]) || !ascii.hasDigit(bytes, start[row]!, end[row]!)) continue;
    const text = bytes.toString('utf8', start[row], end[row]);
    if (isUnclearNumber(text)) return text;
  }
  return undefined;
}

/** Gathers how some rows were understood, for the wizard, `split` and `check`. */
export class Summarizer {
  readonly summary: SampleSummary = {
    records: [],
    in: 0,
    rejected: 0,
    keys: 0,
    untimed: 0,
    span: null,
    isWhole: false,
  };
  readonly values: number[] = [];
  /** The id in `groups` for each of `values`, if the readings have groups. */
  readonly groupOfValue: number[] = [];
  readonly keys = new KeyTable();
  readonly groups = new KeyTable();
  /** The indexes of the fields in `formulas` that some record has. */
  readonly fieldsSeen = new Set<number>();
  /** By the same indexes: a text that is no number only because the decimal mark is unknown, such as `1,234`. */
  readonly unclearNumbers = new Map<number, string>();
  /** A time that was not read, since nothing shows its pass of the repeated hour. */
  unclearTime: string | undefined;
  /** By partition: where the sample ends. */
  readonly cursors = new Map<number, Cursor>();
  /** Why the first record that had no computed value had none. */
  firstDetail: string | undefined;
  /** Only where readings or alarms depend on earlier readings: a key that lies in several partitions. */
  spreadKey: string | undefined;
  /** In that case too: what `runsNewestFirst` goes by. */
  falls = 0;
  private readonly followed = new KeyTable();
  /** By id in `followed`. */
  private readonly last: { partition: number; time: number }[] = [];
  private readonly computer: Computer;
  private readonly states = new Map<number, KeyState>();

  /** `decode` gives a binary record in a form that can be shown. */
  constructor(
    readonly formulas = new Formulas({ read: {} }),
    private readonly followsKeys = formulas.isStateful,
    private readonly decode?: FieldReader,
  ) {
    this.computer = new Computer(formulas);
  }

  add(batch: Batch): void {
    const { summary, computer, states } = this;
    if (!states.has(batch.partition)) states.set(batch.partition, computer.newState());
    this.cursors.set(batch.partition, { position: batch.next, mark: batch.mark });
    computer.run(batch, states.get(batch.partition)!);
    for (const [index, { number, start }] of batch.fields.entries()) {
      if (start.subarray(0, batch.length).some((at, row) => at >= 0 || !Number.isNaN(number[row])))
        this.fieldsSeen.add(index);
      const unclear = this.unclearNumbers.get(index) ?? unclearNumberIn(batch, index);
      if (unclear) this.unclearNumbers.set(index, unclear);
    }
    this.unclearTime ??= batch.unclearTime;
    this.firstDetail ??= batch.details.values().next().value;
    for (let row = 0; row < batch.length; row++) {
      const isRejected = batch.band[row] === REJECTED;
      if (summary.in++ < SHOWN_RECORDS || (isRejected && summary.rejected === 0))
        summary.records.push(recordOf(batch, row, this.formulas.group !== undefined, this.decode?.(batch, row)));
      if (this.followsKeys && (!isRejected || batch.reasonOf(row) === 'late')) this.follow(batch, row);
      if (isRejected) summary.rejected++;
      else this.addReading(batch, row);
    }
    summary.keys = this.keys.size;
    summary.untimed += batch.untimed;
  }

  private follow(batch: Batch, row: number): void {
    const { data, keyStart, keyEnd, partition } = batch;
    const id = this.followed.idOf(data, keyStart[row]!, keyEnd[row]!);
    const [before, time] = [this.last[id], batch.timeOf(row)];
    if (before?.partition === partition) this.falls += fallOf(before.time, time);
    else if (before) this.spreadKey ??= shownKey(batch, row);
    this.last[id] = { partition, time };
  }

  private addReading(batch: Batch, row: number): void {
    const { summary } = this;
    const { data, keyStart, keyEnd, value } = batch;
    if (keyStart[row]! < keyEnd[row]!) this.keys.idOf(data, keyStart[row]!, keyEnd[row]!);
    const group = this.formulas.group && this.groups.idOf(data, batch.groupStart[row]!, batch.groupEnd[row]!);
    if (!Number.isNaN(value[row])) {
      this.values.push(value[row]!);
      if (group !== undefined) this.groupOfValue.push(group);
    }
    const time = batch.timeOf(row);
    if (Number.isNaN(time)) return;
    summary.span ??= { from: time, to: time };
    summary.span.from = Math.min(summary.span.from, time);
    summary.span.to = Math.max(summary.span.to, time);
  }
}
