import { useState } from 'react';

/** Follows `value`, but keeps the one that it has for as long as `isHeld`. */
export function useHeld<T>(value: T, isHeld: boolean): T {
  const [held, setHeld] = useState(isHeld ? { value } : null);
  if (isHeld !== (held !== null)) setHeld(isHeld ? { value } : null);
  return isHeld && held ? held.value : value;
}
