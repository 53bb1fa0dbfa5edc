import { workerData } from 'node:worker_threads';
import type { ReadSettings } from '../../../shared/read-settings.ts';
import type { Rule } from '../../../shared/rule.ts';
import { serveThread } from '../../base/thread.ts';
import { openText } from '../../connectors/file/text.ts';
import { Splitter } from './splitter.ts';
import { BandWriter, type Targets } from './writer.ts';

export interface ThreadPlan {
  file: string;
  read: ReadSettings;
  rule: Rule;
  targets: Targets | undefined;
}

export type SectionApi = typeof api;

const { file, read, rule, targets }: ThreadPlan = workerData;
const opening = openText(file, read.encoding).then((text) => Splitter.open(text, read, rule));
const writer = targets && new BandWriter(targets);

const api = {
  /** Holds the section's rows back until `write`. */
  async split(from: number, until: number) {
    const splitter = await opening;
    splitter.rows.trustUpTo(from);
    for (splitter.next = from; splitter.next < until && !splitter.sawEnd; ) {
      const batch = await splitter.step(until);
      writer?.add(batch);
    }
    return { next: splitter.next, isUnderTop: splitter.rows.isUnderTop(splitter.next), counted: splitter.tally.take() };
  },
  write: async () => writer?.flush(),
};

serveThread(api);
