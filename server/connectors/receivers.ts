// The sinks that workers do not open: `server/notify` sends to them. Only the host is shown, as the path and the
// credentials are often a secret.

import type { SinkConnector } from './connector.ts';

export const webhookSink: SinkConnector<{ webhook: string }> = {
  traits: {},
  nameOf: ({ webhook }) => new URL(webhook).host,
};

export const alertmanagerSink: SinkConnector<{ alertmanager: string }> = {
  traits: {},
  nameOf: ({ alertmanager }) => new URL(alertmanager).host,
};
