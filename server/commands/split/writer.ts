import { writeFile } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { promisify } from 'node:util';
import { ascii } from '../../base/bytes.ts';
import { messageOf, SidestreamError } from '../../base/errors.ts';
import { Spool, writeLine } from '../../connectors/lines.ts';
import { type Batch, REJECTED } from '../../model/batch.ts';

const { CARRIAGE_RETURN, LINE_FEED } = ascii;

/** The open files of the bands, followed by that of the rejects. Any thread can write to them. */
export interface Targets {
  files: { path: string; descriptor: number }[];
  isJson: boolean;
  hasReturns: boolean;
}

async function append({ path, descriptor }: Targets['files'][number], bytes: Buffer): Promise<void> {
  try {
    await promisify(writeFile)(descriptor, bytes);
  } catch (cause) {
    const message = `Cannot write ${path} (${messageOf(cause)}), so the files are incomplete. Make room and split again.`;
    throw new SidestreamError('fatal', 'file_unwritable', message, { cause });
  }
}

/** Sorts rows into the files of their bands. Rows keep their bytes, and CSV keeps its line endings. */
export class BandWriter {
  private readonly spools: Spool[];

  constructor(readonly targets: Targets) {
    this.spools = targets.files.map((file) => new Spool((bytes) => append(file, bytes)));
  }

  addHeader(header: Buffer): void {
    if (header.length === 0) return;
    const line = Buffer.concat([header, Buffer.from(this.targets.hasReturns ? '\r\n' : '\n')]);
    for (const spool of this.spools) spool.filling.writeBytes(line);
  }

  /** Copies the rows, and writes nothing yet. */
  add({ data, length, band, start, end }: Batch, passes: Uint8Array | undefined): void {
    const { isJson, hasReturns } = this.targets;
    const outs = Array.from({ length: REJECTED + 1 }, (_, mark) => (this.spools[mark] ?? this.spools.at(-1)!).filling);
    for (let row = 0; row < length; row++) {
      if (passes?.[row] === 0) continue;
      const out = outs[band[row]!]!;
      if (isJson) {
        writeLine(out, data, start[row]!, end[row]!);
        continue;
      }
      out.writeRange(data, start[row]!, end[row]!);
      // No `reserve` is needed: a `ByteWriter` always has spare bytes past what was reserved.
      if (hasReturns) out.bytes[out.size++] = CARRIAGE_RETURN;
      out.bytes[out.size++] = LINE_FEED;
    }
  }

  /** Begins to write what was added, and resolves when there is room for more. */
  async send(): Promise<void> {
    for (const spool of this.spools) spool.send();
    // Reading does not give way by itself, and finished writes must be noticed for the next to start.
    await setImmediate();
    for (const spool of this.spools) await spool.ready();
  }

  /** Resolves when all that was added is written. */
  async flush(): Promise<void> {
    for (const spool of this.spools) spool.send();
    await Promise.all(this.spools.map((spool) => spool.sent()));
  }
}
