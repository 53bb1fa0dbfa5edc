import type { PipelineConfig } from '../../../shared/pipeline.ts';
import { type Batch, REJECTED } from '../../core/batch.ts';
import type { ProcessFunction } from '../../core/process-api.ts';
import type { CompiledRule } from '../../core/route.ts';
import { Records } from '../../core/sink.ts';
import type { Reader } from '../../core/source.ts';
import { takesOf } from '../../core/takes.ts';
import { Shape } from '../../formats/shape/shape.ts';
import { Processor } from './process.ts';

/** Makes the records of a pipeline's outputs. What a method returns is valid until it is called again. */
export class Outputs {
  /** The outputs that take band `b` are `takers[firstTaker[b]]` up to `takers[firstTaker[b + 1]]`. */
  private readonly firstTaker = new Int32Array(REJECTED + 2);
  private readonly takers: Int32Array;
  /** Beside `takers`. A rejected row has no fields to shape, and passes as it is. */
  private readonly shapes: (Shape | undefined)[] = [];
  private readonly eventTakers: number[];
  private readonly processor: Processor | undefined;
  private readonly onlyForwards: boolean;
  private readonly records = new Records();
  private readonly eventRecords = new Records();

  constructor(config: PipelineConfig, reader: Reader, process?: ProcessFunction) {
    const { bands } = config.rule;
    const outputs = Object.values(config.outputs);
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
    this.processor = process && new Processor(process, config, reader, this.records);
    this.onlyForwards = !process && this.shapes.every((shape) => !shape);
  }

  /** The records of a routed batch. Rejects the rows that the process function throws on. */
  emit(batch: Batch, rule: CompiledRule): Records {
    this.records.length = 0;
    if (this.onlyForwards) this.forward(batch);
    else this.transform(batch, rule);
    return this.records;
  }

  /** The records of a batch whose rows are the events of episodes. */
  emitEvents({ length, start, end }: Batch): Records {
    const records = this.eventRecords;
    records.length = 0;
    for (let row = 0; row < length; row++) {
      for (const output of this.eventTakers) records.add(output, row, start[row]!, end[row]!);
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

  private transform(batch: Batch, rule: CompiledRule): void {
    const { firstTaker, takers, shapes, records, processor } = this;
    const { length, band, start, end, data } = batch;
    for (let row = 0; row < length; row++) {
      // First, since it may reject the row.
      if (band[row] !== REJECTED) processor?.run(batch, row, rule);
      const last = firstTaker[band[row]! + 1]!;
      for (let at = firstTaker[band[row]!]!; at < last; at++) {
        const shape = shapes[at];
        if (shape) {
          const shapedStart = data.size;
          shape.write(batch, row);
          records.add(takers[at]!, row, shapedStart, data.size);
        } else {
          records.add(takers[at]!, row, start[row]!, end[row]!);
        }
      }
    }
  }
}

export async function openOutputs(config: PipelineConfig, reader: Reader): Promise<Outputs> {
  if (!config.process) return new Outputs(config, reader);
  const { loadProcessFunction } = await import('../process-module.ts');
  return new Outputs(config, reader, await loadProcessFunction(config.process));
}
