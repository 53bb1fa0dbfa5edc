import { serveThread } from '../../base/thread.ts';
import { openText } from '../../connectors/file/text.ts';
import { type SplitPlan, Splitter } from './splitter.ts';
import { BandWriter, type Targets } from './writer.ts';

export interface ThreadPlan extends SplitPlan {
  file: string;
  targets: Targets | undefined;
}

export type SectionApi = typeof api;

let splitter: Splitter;
let writer: BandWriter | undefined;

const api = {
  async open({ file, targets, ...plan }: ThreadPlan) {
    splitter = await Splitter.open(await openText(file, plan.read.encoding), plan);
    writer = targets && new BandWriter(targets);
  },
  /** Holds the section's rows back until `write`. */
  async split(from: number, until: number) {
    splitter.rows.trustUpTo(from);
    for (splitter.next = from; splitter.next < until && !splitter.sawEnd; ) {
      const batch = await splitter.step(until);
      writer?.add(batch, splitter.passes);
    }
    // Records that speak against a guessed value are counted in one place, and in order.
    const standsAlone = splitter.rows.isUnderTop(splitter.next) && !splitter.values?.found;
    return { next: splitter.next, standsAlone, counted: splitter.tally.take() };
  },
  write: async () => writer?.flush(),
};

serveThread(api);
