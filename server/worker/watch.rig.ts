import { ruleSchema } from '../../shared/rule.ts';
import { Batch } from '../model/batch.ts';
import { partKey, restoreState } from '../model/checkpoint.ts';
import { Formulas } from '../model/formulas.ts';
import { KeyTable } from '../model/key-table.ts';
import { CompiledRule, route } from '../model/route.ts';
import { LiveEpisodes } from './watch/live.ts';

export const EPOCH = Date.UTC(2024, 0);

/** A batch with one message for each `[key, time, value]`. A value that is no number is rejected. */
export function batchOf(readings, position = 0, partition = 0) {
  const batch = new Batch();
  for (const [index, [key, time, value]] of readings.entries()) {
    const start = batch.data.size;
    batch.data.writeText(`${key},${time},${value}`);
    const message = batch.messages.add(start, batch.data.size, position + index, Number.NaN);
    const row = batch.addRow(message, start, batch.data.size);
    batch.keyStart[row] = start;
    batch.keyEnd[row] = start + Buffer.byteLength(key);
    batch.time[row] = time;
    batch.value[row] = value;
    if (Number.isNaN(value)) batch.reject(row, 'value_not_a_number');
    else if (Number.isNaN(time)) batch.untimed++;
  }
  return Object.assign(batch, { partition, next: position + readings.length });
}

/** Does for one partition what a worker does. */
export function liveRig(ruleInput) {
  let rule = new CompiledRule(ruleSchema.parse(ruleInput), new KeyTable());
  let revision = 1;
  let position = 0;
  const saved = {};
  const newLive = () => {
    const { bands } = rule.rule;
    const formulas = new Formulas({ read: {}, rule: rule.rule, inputs: [{ kind: 'early', name: 'early' }] });
    return new LiveEpisodes({ name: 'plant', formulas, bands, total: 1, emitsEvents: true });
  };
  const rig = {
    live: newLive(),
    events: [],
    /** Returns the routed batch. */
    feed(readings, stamped = {}, meanwhile = undefined) {
      const batch = Object.assign(batchOf(readings, position), stamped);
      position = batch.next;
      rule.identify(batch);
      route(batch, rule);
      const events = rig.live.track(batch, rule, revision, meanwhile);
      for (let row = 0; row < (events?.length ?? 0); row++) {
        rig.events.push(JSON.parse(events.data.bytes.toString('utf8', events.start[row], events.end[row])));
      }
      return batch;
    },
    /** One key, with a reading each second. */
    feedValues: (...values) => rig.feed(values.map((value, index) => ['a', EPOCH + (position + index) * 1000, value])),
    changeRule(input) {
      rule = new CompiledRule(ruleSchema.parse(input), rule.keys);
      revision++;
    },
    replaceKeys() {
      rule = new CompiledRule(rule.rule, new KeyTable());
    },
    /** Returns how many bytes it saved. */
    commit() {
      const parts = rig.live.changes(0);
      for (const [part, bytes] of parts) saved[partKey(0, part)] = Buffer.from(bytes).toString('base64');
      return parts.reduce((sum, [, bytes]) => sum + bytes.length, 0);
    },
    restart() {
      rig.commit();
      rig.live = newLive();
      restoreState(rig.live, saved, [0]);
      rig.replaceKeys();
    },
    /** Such as `opened@1`, with the position of the cause. */
    story: () => rig.events.map(({ event, offset }) => `${event}@${offset}`),
  };
  return rig;
}
