import { basename, dirname, join } from 'node:path';
import type { FileSinkConfig, SourceConfig } from '../../../shared/pipeline.ts';
import { fileSinksOf, isFileSink, sinksOf } from '../../model/plan.ts';
import type { SinkConnector, SourceConnector } from '../connector.ts';
import { onNextSave } from './saves.ts';

const FILE = { nameOf: ({ file }: { file: string }) => basename(file), paths: ['file'] };

export const fileSource: SourceConnector<Extract<SourceConfig, { file: string }>> = {
  ...FILE,
  shown: { label: 'File', position: 'byte' },
  traits: ({ file, follow, speed }) => ({
    name: file,
    identity: `file ${file}`,
    backlog: Number.POSITIVE_INFINITY,
    isFinite: !follow,
    isPaced: speed !== undefined,
    isReplay: speed !== undefined,
    isEditable: true,
  }),
  async open(settings, plan, read) {
    const sinks = fileSinksOf(plan).map(({ file }) => file);
    return (await import('./source.ts')).openFile({ ...settings, sinks }, read);
  },
  sample: async (settings, { read }, bytes, cursor) =>
    (await import('./source.ts')).sampleFile(settings, read, bytes, cursor),
  onNextSave: ({ file }, saved, signal) => onNextSave(file, saved, signal),
};

export const fileSink: SinkConnector<FileSinkConfig> = {
  ...FILE,
  traits: { keepsRecords: true },
  forRejected(pipeline) {
    const files = sinksOf(pipeline).filter(isFileSink);
    // Rejected records are kept for as long as any record that they came with.
    const mode = files.some((file) => file.mode === 'append') ? 'append' : 'overwrite';
    return { file: join(dirname(files[0]!.file), `${pipeline.name}.rejected.jsonl`), mode, reasons: true };
  },
  async *open(plan, { saved }) {
    const { FileSink, fileStatesIn } = await import('./sink.ts');
    const { named } = await fileStatesIn(saved.sinks, plan);
    for (const sink of fileSinksOf(plan)) yield await FileSink.open(sink, plan, named.get(sink.file), !saved.sinks);
  },
};
