import type { EpisodeEvent } from '../../../shared/episode-event.ts';
import type { Batch } from '../../model/batch.ts';
import { isWebhookSink, type Plan } from '../../model/plan.ts';
import type { Records, Sink, SinkState } from '../../model/sink.ts';
import type { ReportWebhooks } from '../connector.ts';
import { MAX_LISTED_EVENTS, Outbox, PACE, type PendingEvents } from './outbox.ts';

const MAX_KEY_LENGTH = 200;

interface Webhook {
  output: number;
  outputName: string;
  /** Its key in the sink state. Not the address, which is a secret. */
  stateKey: string;
  outbox: Outbox;
}

/** Reads only the newest of an output's events, since an outbox would keep no more. */
function pendingIn({ data }: Batch, records: Records, output: number): PendingEvents {
  const pending: PendingEvents = { events: [], unlisted: 0 };
  for (let record = records.length - 1; record >= 0; record--) {
    if (records.output[record] !== output) continue;
    if (pending.events.length === MAX_LISTED_EVENTS) {
      pending.unlisted++;
    } else {
      const event: EpisodeEvent = JSON.parse(data.bytes.toString('utf8', records.start[record], records.end[record]));
      pending.events.push({ ...event, key: event.key.slice(0, MAX_KEY_LENGTH) });
    }
  }
  pending.events.reverse();
  return pending;
}

/** Posts the events of episodes at least once, after their commit. It never holds up routing. */
export function openWebhooks(plan: Plan, saved: SinkState, report: ReportWebhooks, pace = PACE): Sink {
  const reportAll = () =>
    report(webhooks.map(({ outputName, outbox: { waiting, failure } }) => ({ output: outputName, waiting, failure })));

  const webhooks: Webhook[] = Object.entries(plan.outputs).flatMap(([outputName, { to }], output) =>
    to.filter(isWebhookSink).map(({ webhook }, index) => {
      const stateKey = `webhook:${outputName}:${index}`;
      const outbox = new Outbox(new URL(webhook), saved[stateKey] as PendingEvents | undefined, reportAll, pace);
      return { output, outputName, stateKey, outbox };
    }),
  );
  reportAll();

  const drain = async () => void (await Promise.all(webhooks.map(({ outbox }) => outbox.drain())));
  return {
    write(batch, records) {
      for (const { output, outbox } of webhooks) {
        const pending = pendingIn(batch, records, output);
        if (pending.events.length > 0) outbox.add(pending);
      }
    },
    async ready() {},
    async flush(last) {
      // What is sent before the last commit is not sent again by the next run.
      if (last) await drain();
      return Object.fromEntries(webhooks.map(({ stateKey, outbox }) => [stateKey, outbox.flush()]));
    },
    committed() {
      for (const { outbox } of webhooks) outbox.committed();
    },
    close: drain,
  };
}
