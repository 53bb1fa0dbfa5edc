import { useEffect, useState } from 'react';
import { DockedNotice } from '../controls/dock.tsx';
import { LATE_CHOICE, onLateChoice } from './stored.ts';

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
