import { expect } from 'vitest';
import { ruleSchema } from '../../../shared/rule.ts';
import { folderWith } from '../../base/folder.rig.ts';
import { partKey, restoreState } from '../../model/checkpoint.ts';
import { Computer } from '../../model/compute.ts';
import { Formulas } from '../../model/formulas.ts';
import { KeyTable } from '../../model/key-table.ts';
import { CompiledRule, route } from '../../model/route.ts';
import { inputsOf } from '../../model/watch/inputs.ts';
import { createReader } from '../../read/reader.ts';
import { batchOf } from '../../read/reading.rig.ts';
import { fileRig, topicRig } from '../../window/windows.rig.ts';
import { EPOCH } from '../watch.rig.ts';
import { LiveEpisodes } from './live.ts';

export const READ = { format: 'json', key: 'id', time: 'ts', value: 'temp', group: 'type' };

/** A record's `at` is in seconds. */
export const lineOf = ({ at, id = 'a', ...fields }) => JSON.stringify({ id, ts: EPOCH + at * 1000, ...fields });

/**
 * One partition of JSON records, read and watched as a worker does, after the first `skipped`. Later rules may use only
 * the first one's fields.
 */
export async function recordsRig(ruleInput, skipped = 0) {
  let rule = new CompiledRule(ruleSchema.parse(ruleInput), new KeyTable());
  const formulas = new Formulas({ read: READ, rule: rule.rule, inputs: inputsOf(rule.rule) });
  const [computer, reader] = [new Computer(formulas), await createReader(formulas.forReader(READ))];
  const setup = {
    name: 'plant',
    formulas,
    bands: rule.rule.bands,
    total: 1,
    emitsEvents: true,
    cutShort: skipped > 0 ? [0] : [],
  };
  const saved = {};
  let position = skipped;
  const rig = {
    live: new LiveEpisodes(setup),
    events: [],
    /** A record's `stamp` is in seconds too. */
    feed(records, meanwhile = undefined) {
      const hasRead = position > skipped;
      const batch = batchOf(records.map(lineOf));
      for (const [index, { stamp }] of records.entries()) {
        batch.messages.position[index] = position++;
        batch.messages.timestamp[index] = EPOCH + stamp * 1000;
      }
      batch.next = position;
      reader.read(batch);
      computer.run(batch, computer.newState());
      rule.identify(batch);
      route(batch, rule);
      const { length = 0, data, start, end } = rig.live.track(batch, rule, 1, meanwhile, hasRead) ?? {};
      for (let row = 0; row < length; row++)
        rig.events.push(JSON.parse(data.bytes.toString('utf8', start[row], end[row])));
    },
    changeRule(input) {
      rule = new CompiledRule(ruleSchema.parse(input), rule.keys);
    },
    restart(total = 1) {
      for (const [part, bytes] of rig.live.changes(0)) saved[partKey(0, part)] = Buffer.from(bytes).toString('base64');
      rig.live = new LiveEpisodes({ ...setup, total });
      restoreState(rig.live, saved, [0]);
      rule = new CompiledRule(rule.rule, new KeyTable());
    },
    /** Ends the source, and gives the closed alarms and the open ones. */
    alarms() {
      rig.feed([], { hasEnded: true });
      return [...rig.events.filter(({ reason }) => reason), ...rig.live.alarms()].map(told).sort();
    },
    /** Such as `a recovered 60`, with the duration in seconds. */
    story: () =>
      rig.events.map(({ key, event, reason, durationMs }) => `${key} ${reason ?? event} ${durationMs / 1000}`),
  };
  return rig;
}

export const told = ({ watch, key, start, durationMs, open }) =>
  `${watch} ${key} ${(start - EPOCH) / 1000} ${durationMs / 1000} ${open ? 'open' : 'closed'}`;

/** The live alarms, with a restart after every `batchSize` records. They must be those of a window too. */
export async function alarmsIn(rule, records, { batchSize = 1, chunkRows = 1000 } = {}) {
  const rig = await recordsRig(rule);
  for (let at = 0; at < records.length; at += batchSize) {
    rig.feed(records.slice(at, at + batchSize));
    rig.restart();
  }
  const live = rig.alarms();
  // The reader takes a small number for seconds.
  const timeOf = (ts) => (ts < 1e11 ? ts * 1000 : ts);
  const source = records.map(({ id = 'a', at, temp = Number.NaN }) => [id, timeOf(EPOCH + at * 1000), temp]);
  const file = folderWith({ 'in.jsonl': records.map(lineOf).join('\n') })('in.jsonl');
  const stamp = (at) => EPOCH + records[at].stamp * 1000;
  const isGrouped = records.some(({ type }) => type);
  const { ask, history } = isGrouped
    ? await fileRig({ file }, rule, READ)
    : topicRig([source], rule, { batchSize: 1, stamp, sizes: { chunkRows } });
  Object.assign(history.plan, { rule: ruleSchema.parse(rule) }, isGrouped && { read: READ });
  const { rows, covered } = await ask('episodes', { all: true });
  expect(rows.map(told).sort()).toEqual(live);
  return { live, covered, ask };
}
