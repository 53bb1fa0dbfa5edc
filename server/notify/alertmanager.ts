// Alertmanager's API v2: https://prometheus.io/docs/alerting/latest/alerts_api/

import type { EpisodeEvent } from '../../shared/episode-event.ts';
import { HOUR_MS } from '../../shared/time-units.ts';
import type { Target } from './post.ts';
import { type Receiver, testEvent } from './receiver.ts';
import { type Labels, NOTATIONS, sentenceOf, testText } from './wording.ts';

const API_PATH = '/api/v2/alerts';
const BATCH_SIZE = 500;
const PAUSE_MS = 100;
/** An alarm that is not repeated resolves after this. It is long, so that an outage of ours is not taken for a recovery. */
const VALID_MS = HOUR_MS;
/** Longer than Alertmanager waits, by default, before it notifies. */
const TEST_VALID_MS = 120_000;

/** Labels identify an alert, so they come from `first` alone: a revision may change the severity of an open alarm. */
function alertOf(first: EpisodeEvent, newest: EpisodeEvent, summary: string, validMs: number) {
  const { id, pipeline, watch, key, group, severity } = first;
  const { value, limit, reason, url } = newest;
  const now = Date.now();
  const texts = (values: object) =>
    Object.fromEntries(Object.entries(values).flatMap(([name, each]) => (`${each ?? ''}` ? [[name, `${each}`]] : [])));
  return {
    labels: texts({ alertname: watch ?? pipeline, pipeline, key, group, severity, id }),
    annotations: texts({ summary, value, limit, reason }),
    // An alert that ends before it starts is refused, and a device's clock may be ahead.
    startsAt: new Date(Math.min(Math.max(first.start ?? now, 0), now - 1)),
    endsAt: new Date(now + validMs),
    generatorURL: url ?? undefined,
  };
}

const alarmOf = (first: EpisodeEvent, newest: EpisodeEvent, labels: Labels) =>
  alertOf(first, newest, sentenceOf(newest, labels, NOTATIONS.plain), newest.event === 'opened' ? VALID_MS : 0);

/** `newestOf` gives an open alarm with its present value. */
export function alertmanager(target: Target, newestOf: (event: EpisodeEvent) => EpisodeEvent): Receiver {
  const url = new URL(target.url);
  url.pathname = url.pathname.replace(/\/*$/, '').replace(/\/api\/v2\/alerts$/, '') + API_PATH;
  return {
    kind: 'alertmanager',
    target: { ...target, url },
    batchSize: BATCH_SIZE,
    pauseMs: PAUSE_MS,
    takesAllCloses: true,
    message(items, labels) {
      const newest = new Map(items.map(({ row, event }) => [row, event]));
      return JSON.stringify(Array.from(newest, ([row, event]) => alarmOf(row.event, event, labels)));
    },
    repeat: (rows, labels) => JSON.stringify(rows.map(({ event }) => alarmOf(event, newestOf(event), labels))),
    test(labels) {
      const event = testEvent(labels);
      return [JSON.stringify([alertOf(event, event, testText(labels, NOTATIONS.plain), TEST_VALID_MS)])];
    },
  };
}
