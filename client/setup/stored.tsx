import { useEffect, useState } from 'react';
import type { StartChoice } from '../../shared/setup.ts';
import type { StoredPipeline } from '../../shared/status.ts';
import { call, isRefusal } from '../connection/http.ts';
import { DockedNotice } from '../controls/notice.tsx';

export const storedUrl = (name: string, path = '') => `api/setup/pipelines/${encodeURIComponent(name)}${path}`;

/** Whether it does nothing until someone starts it. */
export const needsStart = ({ state }: StoredPipeline) => state === 'stopped' || state === 'failed';

/** Set by `LateChoice`, since the screen that offered a choice is unmounted by the time it is refused. */
let reportLateChoice: ((message: string) => void) | undefined;

const LATE_CHOICE = 'Your choice was not applied.';

export async function startStored(name: string, choice: StartChoice = {}): Promise<void> {
  try {
    await call(storedUrl(name, '/start'), { body: choice });
  } catch (error) {
    if (!isRefusal(error, 'already_started')) throw error;
    reportLateChoice?.(error.message);
    throw new Error(`${LATE_CHOICE} ${error.message}`, { cause: error });
  }
}

/** Says that someone else answered a pipeline's question first, until it is dismissed. */
export function LateChoice() {
  const [late, setLate] = useState({ count: 0, message: '' });
  useEffect(() => {
    reportLateChoice = (message) => setLate(({ count }) => ({ count: count + 1, message }));
  }, []);
  if (late.count === 0) return null;
  return (
    <DockedNotice key={late.count} isAlert tone="caution" title={LATE_CHOICE}>
      {late.message}
    </DockedNotice>
  );
}
