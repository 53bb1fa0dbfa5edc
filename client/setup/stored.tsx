import { useEffect, useState } from 'react';
import type { StartChoice, StoredPipeline } from '../../shared/setup.ts';
import { call, Refusal } from '../connection/http.ts';
import { DockedNotice } from '../controls/notice.tsx';

export const storedUrl = (name: string, path = '') => `api/setup/pipelines/${encodeURIComponent(name)}${path}`;

/** Whether it does nothing until someone starts it. */
export const needsStart = ({ state }: StoredPipeline) => state === 'stopped' || state === 'failed';

type Listener = (message: string) => void;
const listeners = new Set<Listener>();

/** Reports a start choice that lost to someone else's. By then, the screen that offered it is unmounted. */
function onLateChoice(listener: Listener): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

const LATE_CHOICE = 'Your choice was not applied.';

export async function startStored(name: string, choice: StartChoice = {}): Promise<void> {
  try {
    await call(storedUrl(name, '/start'), { body: choice });
  } catch (error) {
    if (!(error instanceof Refusal && error.reply.error.code === 'already_started')) throw error;
    for (const listener of listeners) listener(error.message);
    throw new Error(`${LATE_CHOICE} ${error.message}`, { cause: error });
  }
}

/** Says that someone else answered a pipeline's question first, until it is dismissed. */
export function LateChoice() {
  const [late, setLate] = useState({ count: 0, message: '' });
  useEffect(() => onLateChoice((message) => setLate(({ count }) => ({ count: count + 1, message }))), []);
  if (late.count === 0) return null;
  return (
    <DockedNotice key={late.count} isAlert tone="caution" title={LATE_CHOICE}>
      {late.message}
    </DockedNotice>
  );
}
