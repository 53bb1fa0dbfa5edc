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

let splitter: Splitter;
let writer: BandWriter | undefined;

const api = {
  async open({ file, read, rule, targets }: ThreadPlan) {
    splitter = await Splitter.open(await openText(file, read.encoding), read, rule);
    writer = targets && new BandWriter(targets);
  },
  /** Holds the section's rows back until `write`. */
  async split(from: number, until: number) {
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
