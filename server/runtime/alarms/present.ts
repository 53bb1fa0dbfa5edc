import { stateOf } from '../../../shared/alarm-state.ts';
import type { Status } from '../../../shared/status.ts';
import type { Present } from '../../window/queries/query.ts';
import type { Alarms } from './alarms.ts';

export async function presentOf(pipeline: { alarms: Alarms; status(): Status }): Promise<Present> {
  const open = await pipeline.alarms.open();
  const { state, lastReadingAt } = pipeline.status();
  return {
    alarms: { keys: open.map(({ key }) => key), groups: open.map(({ group }) => group), states: open.map(stateOf) },
    idleMs: state === 'running' ? Math.max(0, Date.now() - (lastReadingAt ?? performance.timeOrigin)) : 0,
  };
}
