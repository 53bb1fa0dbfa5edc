import type { SinkConnector } from '../connector.ts';

export const webhookSink: SinkConnector<{ webhook: string }> = {
  traits: {},
  // The path and the credentials are often its secret.
  nameOf: ({ webhook }) => new URL(webhook).host,
  async *open(plan, { saved }, report) {
    yield (await import('./sink.ts')).openWebhooks(plan, saved.sinks ?? {}, report);
  },
};
