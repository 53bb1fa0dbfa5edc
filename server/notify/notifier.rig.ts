// A notifier between real outboxes, a commit point in memory and a local receiver.

import { expect, onTestFinished } from 'vitest';
import { logTo } from '../base/log.ts';
import { Batch } from '../model/batch.ts';
import { noProgress } from '../model/checkpoint.ts';
import { topicPlan } from '../worker/memory.rig.ts';
import { Outboxes } from '../worker/outbox.ts';
import { Outputs } from '../worker/outputs.ts';
import { Notifier } from './notifier.ts';
import { startReceiver } from './receiver.rig.ts';
import { DEFAULT_FACTS } from './receiver.ts';
import { TIMING } from './sender.ts';

const QUICK = {
  ...TIMING,
  afterMessageMs: 0,
  afterDigestMs: 0,
  firstRetryMs: 5,
  longestRetryMs: 20,
  tickMs: 2,
  quietMs: 0,
};
export const LONG_AGO = Date.UTC(2014, 0);
export const LABELS = { pipeline: 'p', value: 'temperature', unit: '°C' };
export const eventually = (read) => expect.poll(read, { timeout: 20_000, interval: 5 });

const FACTS = { ...DEFAULT_FACTS, pipeline: 'p', band: 'high', value: 41, limit: 30, extreme: 41.5, durationMs: 0 };
export const opened = (id, facts) => ({ ...FACTS, id, key: id, event: 'opened', start: Date.now(), ...facts });
export const closed = (id, facts) => opened(id, { event: 'closed', reason: 'recovered', value: 20, ...facts });
export const many = (count, make) => Array.from({ length: count }, (_, index) => make(`k${index}`)).flat();

export function batchOfEvents(events, partition = 0) {
  const batch = Object.assign(new Batch(), { partition });
  for (const event of events) {
    const start = batch.data.size;
    batch.data.writeText(JSON.stringify({ ...event, partition }));
    batch.addRow(batch.messages.add(start, batch.data.size, 0, 0), start, batch.data.size, 0, 0, 0, 0, 0);
  }
  return batch;
}

export async function notifierRig({ kind = 'webhook', partitions = 1, timing, ...output } = {}) {
  const receiver = await startReceiver();
  const plan = topicPlan({ outputs: { chat: { takes: 'episodes', ...output, to: [{ [kind]: receiver.url }] } } });
  const [outputs, outboxes, progress] = [new Outputs(plan, undefined), new Outboxes(plan), noProgress()];
  const open = Array.from({ length: partitions }, () => new Map());
  for (const partition of open.keys()) outboxes.restore(partition, []);
  const parts = new Map();
  const keep = (changes) => {
    for (const [number, bytes] of changes) bytes.length > 0 ? parts.set(number, bytes) : parts.delete(number);
  };
  let term = 0;
  const rig = {
    receiver,
    logged: [],
    muted: new Set(),
    duringRead: [],
    /** While false, the notifier's commits do not come through. */
    commits: true,
    status: () => rig.notifier.statuses()[0],
    told: () => receiver.bodies.map(({ event, id }) => (id ? `${id} ${event}` : event)),
    commit(events, { partition = 0, behind = false, isHeard = true } = {}) {
      const batch = batchOfEvents(events, partition);
      outboxes.add(batch, outputs.emitEvents(batch));
      for (const { event, reason, pipeline, url, ...facts } of events)
        event === 'opened' ? open[partition].set(facts.id, { ...facts, partition }) : open[partition].delete(facts.id);
      const sequence = (progress.checkpoints[partition]?.sequence ?? 0) + 1;
      const checkpoint = { partition, sequence, position: sequence, revision: 1, behind };
      progress.checkpoints[partition] = checkpoint;
      for (const [, bytes] of outboxes.changes(partition)) progress.outbox[partition] = bytes.toString('base64');
      const summary = { checkpoints: { [partition]: checkpoint }, outboxes: outboxes.news([partition]) };
      if (isHeard) rig.notifier?.accept(summary);
    },
    /** In a new process. */
    start() {
      const host = {
        plan,
        partitions,
        log: logTo((level, message) => rig.logged.push(`${level}: ${message}`)),
        labels: () => LABELS,
        isMuted: ({ key }) => rig.muted.has(key) || rig.muted.has('*'),
        hasMutes: () => rig.muted.size > 0,
        async read() {
          const saved = structuredClone({ progress, alarms: open.map((all) => ({ longest: [...all.values()] })) });
          rig.duringRead.shift()?.();
          return saved;
        },
        openAlarms: async () => open.flatMap((all) => [...all.values()]),
        failed: (error) => expect.soft(error).toBeUndefined(),
      };
      rig.notifier = new Notifier(host, { ...QUICK, ...timing });
      rig.lead();
    },
    lead() {
      const save = async (changes) => (rig.commits ? keep(changes) : new Promise(() => {}));
      rig.notifier.lead({ term: `${++term}`, saved: [...parts], save });
    },
    stop: async () => keep(await rig.notifier.handOver(`${term}`, true)),
    /** With no last commit. */
    crash: () => rig.notifier.handOver(`${term}`, false),
  };
  onTestFinished(() => rig.crash().then(() => {}));
  rig.start();
  return rig;
}
