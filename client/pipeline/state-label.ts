import type { Problem, Status } from '../../shared/status.ts';

/** A source that has been silent for this long is idle. */
const IDLE_MS = 5000;

export const SERVER_LOST = 'Server lost';

const PROBLEMS: Record<string, string> = {
  topic_missing: 'Topic missing',
  broker_unreachable: 'Broker lost',
  awaiting_readings: 'Waiting',
  awaiting_field: 'Check settings',
};

const WARNINGS: Record<string, string> = {
  bad_clocks: 'Check clocks',
  open_transaction: 'Held back',
  rejecting: 'Rejecting',
  settings_mismatch: 'Check settings',
  throttled: 'Over quota',
};
export const warningLabel = ({ code }: Problem) => WARNINGS[code] ?? 'Needs attention';

export interface StateLabel {
  label: string;
  tone: 'good' | 'muted' | 'caution' | 'failure';
}

export const isDown = (state: Status['state']) => state === 'retrying' || state === 'failed';

/** A pipeline's state in a word or two. `now` is on the server's clock. */
export function stateLabelOf(
  { state, problem, warnings, lastReadingAt }: Status,
  now: number,
  isLost = false,
): StateLabel {
  if (isLost) return { label: SERVER_LOST, tone: 'failure' };
  if (warnings[0] && (state === 'running' || state === 'catching-up'))
    return { label: warningLabel(warnings[0]), tone: 'caution' };
  switch (state) {
    case 'starting':
      return { label: 'Starting', tone: 'muted' };
    case 'catching-up':
      return { label: 'Catching up', tone: 'caution' };
    case 'finished':
      return { label: 'Finished', tone: 'good' };
    case 'failed':
      return { label: 'Failed', tone: 'failure' };
    case 'retrying':
      return {
        label: PROBLEMS[problem?.code ?? ''] ?? 'Retrying',
        tone: problem?.code === 'broker_unreachable' ? 'failure' : 'caution',
      };
    case 'running':
      return lastReadingAt !== null && now - lastReadingAt < IDLE_MS
        ? { label: 'Live', tone: 'good' }
        : { label: 'Idle', tone: 'muted' };
  }
}

/** How long ago the last reading came, in whole seconds; null while they keep coming, or if none has. */
export function silenceMs({ lastReadingAt }: Status, now: number): number | null {
  return lastReadingAt === null || now - lastReadingAt < IDLE_MS
    ? null
    : Math.floor((now - lastReadingAt) / 1000) * 1000;
}
