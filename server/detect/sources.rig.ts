import { fileOf, readFile } from '../connectors/file/source.rig.ts';
import { sampleFile } from '../connectors/file/source.ts';
import { batchOf, readTopic } from '../read/reading.rig.ts';
import { propose } from './propose.ts';

/** The same lines as a file and as the messages of a topic. */
export const SOURCES = [
  {
    source: 'a file',
    read: (lines, given = {}) => readFile(lines.join('\n'), given),
    proposeFor: async (lines, given = {}) =>
      propose(await sampleFile({ file: fileOf(lines.join('\n')) }, given, 1 << 20), given, true),
  },
  {
    source: 'a topic',
    read: (lines, given = {}) => readTopic(lines, given),
    proposeFor: (lines, given = {}) => propose(batchOf(lines), given, true),
  },
];

export const EPOCH = 1_700_000_000;

export const reading = (key, seconds, outcome) => ({ key, time: new Date((EPOCH + seconds) * 1000).toJSON(), outcome });

export const valueQuestion = ({ questions }) => questions.find(({ about }) => about === 'value' || about === 'layout');
