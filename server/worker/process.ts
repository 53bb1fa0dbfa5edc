import { basename } from 'node:path';
import type { Problem } from '../../shared/status.ts';
import { ascii } from '../base/bytes.ts';
import { messageOf, SidestreamError } from '../base/errors.ts';
import { type Batch, REJECTED } from '../model/batch.ts';
import { type Plan, takesOf } from '../model/plan.ts';
import type { Context, OutputTag, ProcessFunction, Reading } from '../model/process-api.ts';
import type { CompiledRule } from '../model/route.ts';
import { Records } from '../model/sink.ts';
import type { FieldReader, Reader } from '../model/source.ts';
import { jsonOf } from '../model/template.ts';
import { LastRow } from '../read/fields.ts';
import { EmittedTexts } from './emitted-texts.ts';

const { isAscii } = ascii;

/** Its fields are private to the language, so that spreading or printing a reading shows key, time and value alone. */
class RowReading implements Reading {
  readonly #readings: Readings;
  readonly #batch: Batch;
  readonly #row: number;
  readonly key: string;
  readonly time: number;
  readonly value: number;

  constructor(readings: Readings, batch: Batch, row: number) {
    this.#readings = readings;
    this.#batch = batch;
    this.#row = row;
    this.key = readings.textOf(batch, batch.keyStart[row]!, batch.keyEnd[row]!);
    this.time = batch.timeOf(row);
    this.value = batch.value[row]!;
  }

  get timeText(): string {
    const batch = this.#batch;
    return this.#readings.textOf(batch, batch.timeStart[this.#row]!, batch.timeEnd[this.#row]!);
  }

  get text(): string {
    const batch = this.#batch;
    return this.#readings.textOf(batch, batch.start[this.#row]!, batch.end[this.#row]!);
  }

  field(name: string | number): unknown {
    return this.#readings.fieldReader(name)(this.#batch, this.#row);
  }
}

/** Makes rows into the readings that a process function sees. */
export class Readings {
  private readonly lastBatch = new LastRow();
  /** The batch's bytes, one character for each. */
  private characters = '';
  private readonly fields = new Map<string | number, FieldReader>();

  constructor(private readonly reader: Reader) {}

  at(batch: Batch, row: number): Reading {
    // Always row 0, so that only another batch or filling counts as a move.
    if (this.lastBatch.moveTo(batch, 0)) this.characters = batch.data.written().toString('latin1');
    return new RowReading(this, batch, row);
  }

  /** Cutting a string is much cheaper than a call that decodes a few bytes. */
  textOf({ data: { bytes } }: Batch, start: number, end: number): string {
    return isAscii(bytes, start, end) ? this.characters.slice(start, end) : bytes.toString('utf8', start, end);
  }

  fieldReader(name: string | number): FieldReader {
    if (!this.fields.has(name)) this.fields.set(name, this.reader.field(name));
    return this.fields.get(name)!;
  }
}

const LONGEST_DETAIL = 500;

const RETURNED: Problem = {
  code: 'process_returned',
  message:
    'The process function returned a value and emitted nothing. What it returns is not written: call context.emit(value).',
};

/** The error's message, and the innermost line of the module that it came through. */
function detailOf(error: unknown, moduleName: string): string {
  const frames = error instanceof Error ? String(error.stack) : '';
  const line = /^\d+/.exec(frames.split(`/${moduleName}:`)[1] ?? '');
  return messageOf(error).slice(0, LONGEST_DETAIL) + (line ? `, at ${moduleName}:${line[0]}` : '');
}

/** Runs a process function over rows, and is the context that it is given. */
export class Processor implements Context {
  private readonly readings: Readings;
  /** The index of each output that the function may emit to. */
  private readonly outputs = new Map<string, number>();
  private readonly main: number | undefined;

  private readonly records = new Records();
  private readonly texts = new EmittedTexts(this.records);
  private batch!: Batch;
  private rule!: CompiledRule;
  private row = 0;
  /** Undefined between calls. */
  private reading: Reading | undefined;
  /** A fault of the program, not of one reading. It stops the pipeline even if the function catches it. */
  private misuse: SidestreamError | undefined;
  /** A function that has emitted knows how to, so what it returns is no sign of a mistake. */
  private mayWarn = true;
  private readonly moduleName: string;

  constructor(
    private readonly process: ProcessFunction,
    plan: Plan,
    reader: Reader,
    private readonly warn: (problem: Problem) => void,
  ) {
    this.moduleName = basename(plan.process!);
    this.readings = new Readings(reader);
    for (const [index, [name, output]] of Object.entries(plan.outputs).entries()) {
      const takes = takesOf(output, plan.rule.bands);
      if (takes.length === 1 && (takes[0] === 'episodes' || takes[0] === 'rejected')) continue;
      this.outputs.set(name, index);
      if (output.main) this.main = index;
    }
  }

  /** The records that the function emits for a routed batch, valid until the next. Rejects the rows that it throws on. */
  run(batch: Batch, rule: CompiledRule): Records {
    this.batch = batch;
    this.rule = rule;
    this.records.length = 0;
    for (let row = 0; row < batch.length; ) {
      this.texts.begin();
      for (; row < batch.length && !this.texts.isFull; row++) if (batch.band[row] !== REJECTED) this.runRow(batch, row);
      this.texts.writeTo(batch.data);
    }
    return this.records;
  }

  private runRow(batch: Batch, row: number): void {
    this.row = row;
    const { process, records } = this;
    const recordsBefore = records.length;
    this.reading = this.readings.at(batch, row);
    try {
      const result: unknown = process(this.reading, this);
      if (result instanceof Promise) {
        result.catch(() => {});
        this.refuse('returned a promise. Make it synchronous: it must emit before it returns.');
      }
      if (this.mayWarn && result !== undefined && result !== null && typeof result !== 'boolean') {
        this.mayWarn = false;
        this.warn(RETURNED);
      }
    } catch (error) {
      if (error instanceof SidestreamError && error.kind === 'usage') this.misuse ??= error;
      records.length = recordsBefore;
      batch.reject(row, 'process_failed', detailOf(error, this.moduleName));
    }
    this.reading = undefined;
    if (this.misuse) throw this.misuse;
  }

  get band(): string {
    return this.rule.rule.bands[this.batch.band[this.row]!]!;
  }

  get thresholds(): number[] {
    const { rule, batch, row } = this;
    return Array.from({ length: rule.thresholdCount }, (_, index) => rule.thresholdAt(rule.placeOf(batch, row), index));
  }

  get threshold(): number {
    const { rule, batch, row } = this;
    return rule.thresholdCount > 0
      ? rule.thresholdAt(rule.placeOf(batch, row), Math.max(batch.band[row]! - 1, 0))
      : Number.NaN;
  }

  // Arrow functions, so that a process function may take them out of its context.
  readonly emit = (value: unknown): void => {
    this.add(
      this.main ?? this.refuse('emitted to the main output, but there is none. Give one output main: true.'),
      value,
    );
  };

  readonly output = <T>(tag: OutputTag<T>, value: T): void => {
    const output = this.outputs.get(tag?.name) ?? this.refuseTag(tag);
    this.add(output, tag.format ? tag.format(value) : value);
  };

  private add(output: number, value: unknown): void {
    const { batch, row, records, reading } = this;
    if (!reading) this.refuse('emitted after it had returned. Make it synchronous.');
    this.mayWarn = false;
    if (value === reading) {
      records.add(output, row, batch.start[row]!, batch.end[row]!);
      return;
    }
    const content = typeof value === 'string' || value instanceof Uint8Array ? value : jsonOf(value);
    if (content === undefined) throw new TypeError(`A value of type ${typeof value} cannot be emitted`);
    if (typeof content === 'string') {
      this.texts.add(output, row, content);
      return;
    }
    batch.data.writeBytes(content);
    records.add(output, row, batch.data.size - content.length, batch.data.size);
  }

  private refuseTag(tag: { name?: string } | undefined): never {
    if (!tag?.name) this.refuse('gave context.output no tag. Make one with outputTag(name).');
    const choices = [...this.outputs.keys()].join(', ') || 'none';
    this.refuse(`emitted to ${tag.name}, which is not among the outputs open to it (${choices}). Add it to outputs.`);
  }

  private refuse(what: string): never {
    this.misuse ??= new SidestreamError('usage', 'process_invalid', `The process function ${what}`);
    throw this.misuse;
  }
}

export async function openProcessor(
  plan: Plan,
  reader: Reader,
  warn: (problem: Problem) => void,
): Promise<Processor | undefined> {
  if (!plan.process) return undefined;
  const { loadProcessFunction } = await import('./process-module.ts');
  return new Processor(await loadProcessFunction(plan.process), plan, reader, warn);
}
