import { Counter, collectDefaultMetrics, Gauge, Registry } from 'prom-client';
import type { PipelineView } from '../../shared/protocol.ts';
import { PIPELINE_STATES, WARNING_CODES } from '../../shared/status.ts';
import { openCountOf, severityOf, watchesOf } from '../../shared/watch.ts';

type Series = [labelValues: string[], value: number];

interface Metric {
  name: string;
  help: string;
  /** Besides `pipeline`. Its values come from the configuration or a fixed list, never from records. */
  label?: string | string[];
  /** By the label's value if there is one label. What is not known is left out. */
  read(view: PipelineView): Series[] | Record<string, number> | number | null | undefined;
}

const METRICS: Metric[] = [
  { name: 'in_total', help: 'Records committed', read: ({ status }) => status.totals.in },
  { name: 'routed_total', help: 'Readings sent to a band', label: 'band', read: ({ status }) => status.totals.bands },
  { name: 'rejected_total', help: 'Records rejected', label: 'reason', read: ({ status }) => status.reasons },
  {
    name: 'written_total',
    help: 'Records written to an output',
    label: 'output',
    read: ({ status }) => status.written,
  },
  { name: 'no_output_total', help: 'Readings that reached no output', read: ({ status }) => status.noOutput ?? null },
  { name: 'untimed_total', help: 'Readings whose time could not be read', read: ({ status }) => status.untimed },
  {
    name: 'state',
    help: '1 for the state that the pipeline is in',
    label: 'state',
    read: ({ status }) => Object.fromEntries(PIPELINE_STATES.map((state) => [state, Number(state === status.state)])),
  },
  {
    name: 'warning',
    help: '1 for each thing that is wrong although the pipeline runs',
    label: 'code',
    read: ({ status }) =>
      Object.fromEntries(WARNING_CODES.map((code) => [code, Number(status.warnings.some((it) => it.code === code))])),
  },
  { name: 'lag_offsets', help: 'Offsets up to the last stable one', read: ({ status }) => status.lag },
  { name: 'revision', help: 'The newest revision of the rule', read: ({ rule }) => rule?.revision },
  { name: 'revision_in_force', help: 'The lowest revision over all partitions', read: ({ status }) => status.inForce },
  { name: 'workers', help: 'Workers on all machines', read: ({ status }) => status.workers.length },
  { name: 'gaps', help: 'Stretches of the source that could not be read', read: ({ status }) => status.gaps.length },
  { name: 'open_episodes', help: 'Episodes that are open', read: ({ status }) => status.episodes?.count },
  {
    name: 'open_alarms',
    help: 'Alarms that are open, also those that are acknowledged or muted',
    label: ['watch', 'severity'],
    read: ({ rule, status: { alarms, episodes } }) =>
      alarms && watchesOf(rule!).map((it): Series => [[it.name ?? '', severityOf(it)], openCountOf(it, episodes!)]),
  },
  {
    name: 'alarms_needing_attention',
    help: 'Open alarms that are neither acknowledged nor muted',
    read: ({ status }) => status.alarms?.needAttention,
  },
  {
    name: 'forgotten_keys_total',
    help: 'Keys that the watches forgot to make room for others',
    read: ({ status }) => status.episodes?.forgotten,
  },
  {
    name: 'webhook_waiting_events',
    help: 'Events that a webhook has yet to accept',
    read: ({ status: { webhooks } }) => (webhooks.length > 0 ? webhooks.reduce((sum, w) => sum + w.waiting, 0) : null),
  },
  {
    name: 'last_reading_timestamp_seconds',
    help: 'When the newest reading arrived',
    read: ({ status }) => status.lastReadingAt && status.lastReadingAt / 1000,
  },
];

function seriesOf(found: ReturnType<Metric['read']>): Series[] {
  if (typeof found === 'number') return [[[], found]];
  return Array.isArray(found) ? found : Object.entries(found ?? {}).map(([value, count]) => [[value], count]);
}

const processMetrics = new Registry();
collectDefaultMetrics({ register: processMetrics });

/** Made anew for each scrape from the committed totals, so that routing pays nothing for metrics. */
export function metricsOf(views: PipelineView[]): Registry {
  const registry = Registry.merge([processMetrics]);
  for (const { name, help, label, read } of METRICS) {
    const labelNames = ['pipeline', label ?? []].flat();
    const settings = { name: `sidestream_${name}`, help, labelNames, registers: [registry] };
    const metric = name.endsWith('_total') ? new Counter(settings) : new Gauge(settings);
    for (const view of views) {
      // A counter that began at 0 would look like a burst once the committed figures are known.
      if (!view.status.counted && name !== 'state') continue;
      for (const [values, count] of seriesOf(read(view))) metric.labels(view.info.name, ...values).inc(count);
    }
  }
  return registry;
}
