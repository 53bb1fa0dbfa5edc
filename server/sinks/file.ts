import type { FileSinkConfig, PipelineConfig } from '../../shared/pipeline.ts';
import { isFileSink, sourceNameOf } from '../../shared/pipeline-parts.ts';
import { type Batch, REJECTED } from '../core/batch.ts';
import { MANNERS, type Records, type Sink, type SinkState } from '../core/sink.ts';
import { CommittedFile, type FileState } from './file-committed.ts';
import { stateKeyOf } from './file-states.ts';
import { writeLine, writeRejection } from './line.ts';

const { NOT_AT_ALL, AS_IT_IS, WITH_REASONS } = MANNERS;

/** Writes every output that goes to one file, a record to a line. */
export class FileSink implements Sink {
  private readonly manners: Uint8Array;
  private readonly sourceName: string;

  private constructor(
    private readonly file: CommittedFile,
    { outputs, source }: PipelineConfig,
  ) {
    this.manners = Uint8Array.from(Object.values(outputs), ({ to }) => {
      const sink = to.filter(isFileSink).find((sink) => sink.file === file.path);
      if (!sink) return NOT_AT_ALL;
      return sink.reasons ? WITH_REASONS : AS_IT_IS;
    });
    this.sourceName = sourceNameOf(source);
  }

  static async open(sink: FileSinkConfig, config: PipelineConfig, state: FileState | undefined, isFresh: boolean) {
    return new FileSink(await CommittedFile.open(sink, state, isFresh), config);
  }

  write(batch: Batch, { length, output, row, start, end }: Records): void {
    const { file, manners } = this;
    const { data, band } = batch;
    const lines = file.spool.filling;
    file.cutBack();
    for (let record = 0; record < length; record++) {
      const manner = manners[output[record]!];
      if (manner === NOT_AT_ALL) continue;
      file.beginLine();
      if (manner === WITH_REASONS && band[row[record]!] === REJECTED) {
        writeRejection(lines, batch, row[record]!, this.sourceName);
      } else {
        writeLine(lines, data, start[record]!, end[record]!);
      }
    }
    file.spool.send();
  }

  ready(): Promise<void> {
    return this.file.spool.ready();
  }

  async flush(last: boolean): Promise<SinkState> {
    return { [stateKeyOf(this.file.path)]: await this.file.sync(last) };
  }

  committed(): void {
    this.file.cutBack();
  }

  close(): Promise<void> {
    return this.file.close();
  }
}
