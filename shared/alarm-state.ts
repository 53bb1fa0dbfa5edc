import type { Alarm } from './alarms.ts';
import { SEVERITIES } from './watch-kinds.ts';

/** Worst first. The severities are for alarms that need attention. */
export const ALARM_STATES = [...SEVERITIES, 'acknowledged', 'muted'] as const;
export type AlarmState = (typeof ALARM_STATES)[number];

export const stateOf = ({ acknowledged, muted, severity }: Alarm): AlarmState =>
  acknowledged ? 'acknowledged' : muted ? 'muted' : severity;
