import { fstatSync, write } from 'node:fs';
import { isatty } from 'node:tty';
import { promisify } from 'node:util';
import { Backoff } from '../../base/backoff.ts';
import { ascii, ByteWriter } from '../../base/bytes.ts';
import { SidestreamError } from '../../base/errors.ts';
import type { Batch } from '../../model/batch.ts';
import type { Plan } from '../../model/plan.ts';
import type { Records, Sink, SinkState } from '../../model/sink.ts';
import { Spool, writeRecordLine } from '../lines.ts';

const STDOUT = 1;
/** A pipe takes this much whole or not at all, so the lines of several pipelines are never mixed up. */
const ATOMIC_PIPE_BYTES = 4096;
const LONGEST_RETRY_MS = 50;

const writeSome = promisify(write);

/** Spells out control characters, with which a record could move the cursor, retitle the window or set the clipboard. */
export function forTerminal(lines: Buffer): Buffer {
  const spelled = (control: string) => `\\x${control.charCodeAt(0).toString(16).padStart(2, '0')}`;
  return Buffer.from(lines.toString().replace(/(?![\t\n]|\r\n)\p{Cc}/gu, spelled));
}

/** Prints `OUTPUT> text`. It writes to the descriptor itself: a worker's `process.stdout` would busy the main thread. */
export class ConsoleSink implements Sink {
  /** For each output; undefined where it is not printed. */
  private readonly prefixes: (ByteWriter | undefined)[];
  private readonly spool = new Spool((lines) => this.print(lines));
  private readonly isTerminal: boolean;
  private readonly pieceBytes: number;
  private isClosed = false;

  constructor(
    { outputs }: Plan,
    private readonly descriptor = STDOUT,
  ) {
    this.prefixes = Object.entries(outputs).map(([name, { to }]) =>
      to.includes('console') ? ByteWriter.ofText(`${name}> `) : undefined,
    );
    this.isTerminal = isatty(descriptor);
    this.pieceBytes = fstatSync(descriptor).isFile() ? Number.POSITIVE_INFINITY : ATOMIC_PIPE_BYTES;
  }

  write(batch: Batch, { length, output, row, start, end }: Records): void {
    const lines = this.spool.filling;
    for (let record = 0; record < length; record++) {
      const prefix = this.prefixes[output[record]!];
      if (!prefix) continue;
      lines.writeRange(prefix, 0, prefix.size);
      writeRecordLine(lines, batch, row[record]!, start[record]!, end[record]!);
    }
    this.spool.send();
  }

  ready(): Promise<void> {
    return this.spool.ready();
  }

  async flush(): Promise<SinkState> {
    await this.spool.sent();
    return {};
  }

  /** What is still waiting was never committed, and will be printed by the next run. */
  async close(): Promise<void> {
    this.isClosed = true;
  }

  private async print(lines: Buffer): Promise<void> {
    let rest = this.isTerminal ? forTerminal(lines) : lines;
    while (rest.length > 0) {
      const piece = rest.subarray(0, this.pieceBytes);
      rest = rest.subarray(
        await this.printSome(piece.subarray(0, piece.lastIndexOf(ascii.LINE_FEED) + 1 || piece.length)),
      );
    }
  }

  private async printSome(bytes: Buffer): Promise<number> {
    for (const backoff = new Backoff(1, LONGEST_RETRY_MS); !this.isClosed; await backoff.wait()) {
      try {
        return (await writeSome(this.descriptor, bytes)).bytesWritten;
      } catch (cause) {
        const { code } = cause as NodeJS.ErrnoException;
        if (code !== 'EAGAIN') throw printFailure(code, cause);
      }
    }
    throw printFailure('EBADF');
  }
}

function printFailure(code: string | undefined, cause?: unknown): SidestreamError {
  const isClosed = code === 'EPIPE' || code === 'ECONNRESET';
  const what = isClosed ? 'Standard output was closed' : `Standard output cannot be written (${code})`;
  const message = `${what}. Start again to go on from the last commit.`;
  return new SidestreamError('fatal', isClosed ? 'console_closed' : 'console_failed', message, { cause });
}
