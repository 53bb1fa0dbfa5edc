import { type Batch, REJECTED } from '../model/batch.ts';
import { Conditions } from '../model/conditions.ts';
import { Formulas } from '../model/formulas.ts';
import { hasOnlyReceivers, type Plan, takesOf } from '../model/plan.ts';
import { Records } from '../model/sink.ts';
import type { Reader } from '../model/source.ts';
import { fill, type Piece, piecesOf } from '../model/template.ts';
import { Shape } from './shape/shape.ts';

const NONE_PROCESSED = new Records();

/** Makes the records of a pipeline's outputs. What a method returns is valid until it is called again. */
export class Outputs {
  /** The outputs that take band `b` are `takers[firstTaker[b]]` up to `takers[firstTaker[b + 1]]`. */
  private readonly firstTaker = new Int32Array(REJECTED + 2);
  private readonly takers: Int32Array;
  /** Beside `takers`. A rejected row has no fields to shape, and passes as it is. */
  private readonly shapes: (Shape | undefined)[] = [];
  private readonly eventTakers: number[];
  /** Beside `eventTakers`. The notifier shapes its own messages, and their shape may hold a secret. */
  private readonly eventShapes: (Piece[] | undefined)[];
  private readonly hasShapes: boolean;
  private readonly conditions: Conditions;
  private readonly countsNoOutput: boolean;
  private readonly records = new Records();
  private readonly eventRecords = new Records();

  constructor(plan: Plan, reader: Reader) {
    const { bands } = plan.rule;
    const outputs = Object.values(plan.outputs);
    const takersOf = (name: string) =>
      outputs.flatMap((output, index) => (takesOf(output, bands).includes(name) ? [index] : []));

    const takers: number[] = [];
    for (let band = 0; band <= REJECTED; band++) {
      const name = band === REJECTED ? 'rejected' : bands[band];
      for (const taker of name ? takersOf(name) : []) {
        const { shape } = outputs[taker]!;
        takers.push(taker);
        this.shapes.push(shape === undefined || band === REJECTED ? undefined : new Shape(shape, name!, reader));
      }
      this.firstTaker[band + 1] = takers.length;
    }
    this.takers = Int32Array.from(takers);
    this.eventTakers = takersOf('episodes');
    this.eventShapes = this.eventTakers
      .map((taker) => outputs[taker]!)
      .map((output) => (output.shape === undefined || hasOnlyReceivers(output) ? undefined : piecesOf(output.shape)));
    this.hasShapes = this.shapes.some(Boolean);
    const formulas = new Formulas(plan);
    this.conditions = new Conditions(formulas, bands);
    this.countsNoOutput = formulas.hasConditions;
  }

  /** The records of a routed batch. Those that the process function emitted come first in each row. */
  emit(batch: Batch, processed?: Records): Records {
    this.records.length = 0;
    if (processed || this.hasShapes || this.countsNoOutput) this.transform(batch, processed ?? NONE_PROCESSED);
    else this.forward(batch);
    return this.records;
  }

  /** The records of a batch whose rows are the events of episodes. */
  emitEvents({ length, start, end, data }: Batch): Records {
    const { eventRecords: records, eventTakers, conditions } = this;
    const areParsed = eventTakers.some((output, at) => conditions.has(output) || this.eventShapes[at]);
    const events = Array.from({ length: areParsed ? length : 0 }, (_, row) =>
      JSON.parse(data.bytes.toString('utf8', start[row], end[row])),
    );
    const passes = eventTakers.map((output) =>
      conditions.has(output) ? conditions.testEvents(output, events) : undefined,
    );
    records.length = 0;
    for (let row = 0; row < length; row++) {
      for (const [at, output] of eventTakers.entries()) {
        if (passes[at]?.[row] === 0) continue;
        const shape = this.eventShapes[at];
        if (shape) {
          const shapedStart = data.size;
          data.writeText(fill(shape, ({ field }) => events[row][field]));
          records.add(output, row, shapedStart, data.size);
        } else {
          records.add(output, row, start[row]!, end[row]!);
        }
      }
    }
    return records;
  }

  private forward({ length, band, start, end }: Batch): void {
    const { firstTaker, takers, records } = this;
    for (let row = 0; row < length; row++) {
      const last = firstTaker[band[row]! + 1]!;
      for (let at = firstTaker[band[row]!]!; at < last; at++) records.add(takers[at]!, row, start[row]!, end[row]!);
    }
  }

  private transform(batch: Batch, processed: Records): void {
    const { firstTaker, takers, shapes, records } = this;
    const { length, band, start, end, data } = batch;
    const results = new Map(this.conditions.onRows.map((output) => [output, this.conditions.test(output, batch)]));
    const passes = Array.from(takers, (output) => results.get(output));
    let noOutput = 0;
    for (let row = 0, next = 0; row < length; row++) {
      const recordsBefore = records.length;
      for (; next < processed.length && processed.row[next] === row; next++)
        records.add(processed.output[next]!, row, processed.start[next]!, processed.end[next]!);
      const last = firstTaker[band[row]! + 1]!;
      for (let at = firstTaker[band[row]!]!; at < last; at++) {
        if (passes[at]?.[row] === 0) continue;
        const shape = shapes[at];
        if (shape) {
          const shapedStart = data.size;
          shape.write(batch, row);
          records.add(takers[at]!, row, shapedStart, data.size);
        } else {
          records.add(takers[at]!, row, start[row]!, end[row]!);
        }
      }
      if (records.length === recordsBefore && band[row] !== REJECTED) noOutput++;
    }
    if (this.countsNoOutput) records.noOutput = noOutput;
  }
}
