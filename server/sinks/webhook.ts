import type { EpisodeEvent } from '../../shared/episode-event.ts';
import type { PipelineConfig } from '../../shared/pipeline.ts';
import { isWebhookSink } from '../../shared/pipeline-parts.ts';
import type { WebhookStatus } from '../../shared/status.ts';
import type { Batch } from '../core/batch.ts';
import type { Records, Sink, SinkState } from '../core/sink.ts';
import { MAX_LISTED_EVENTS, Outbox, PACE, type Pile } from './webhook-outbox.ts';

const MAX_KEY_LENGTH = 200;

interface Webhook {
  output: number;
  outputName: string;
  /** Its key in the sink state. Not the address, which is a secret. */
  stateKey: string;
  outbox: Outbox;
}

/** Reads only the newest of an output's events, since an outbox would keep no more. */
function pileOf({ data }: Batch, records: Records, output: number): Pile {
  const pile: Pile = { events: [], unlisted: 0 };
  for (let record = records.length - 1; record >= 0; record--) {
    if (records.output[record] !== output) continue;
    if (pile.events.length === MAX_LISTED_EVENTS) {
      pile.unlisted++;
    } else {
      const event: EpisodeEvent = JSON.parse(data.bytes.toString('utf8', records.start[record], records.end[record]));
      pile.events.push({ ...event, key: event.key.slice(0, MAX_KEY_LENGTH) });
    }
  }
  pile.events.reverse();
  return pile;
}

/** Posts the events of episodes at least once, after their commit. It never holds up routing. */
export function openWebhooks(
  config: PipelineConfig,
  saved: SinkState,
  report: (statuses: WebhookStatus[]) => void,
  pace = PACE,
): Sink {
  const reportAll = () =>
    report(webhooks.map(({ outputName, outbox: { waiting, failure } }) => ({ output: outputName, waiting, failure })));

  const webhooks: Webhook[] = Object.entries(config.outputs).flatMap(([outputName, { to }], output) =>
    to.filter(isWebhookSink).map(({ webhook }, index) => {
      const stateKey = `webhook:${outputName}:${index}`;
      const outbox = new Outbox(new URL(webhook), saved[stateKey] as Pile | undefined, reportAll, pace);
      return { output, outputName, stateKey, outbox };
    }),
  );
  reportAll();

  const drain = async () => void (await Promise.all(webhooks.map(({ outbox }) => outbox.drain())));
  return {
    write(batch, records) {
      for (const { output, outbox } of webhooks) {
        const pile = pileOf(batch, records, output);
        if (pile.events.length > 0) outbox.add(pile);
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
