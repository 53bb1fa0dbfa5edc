import { useEffect, useState } from 'react';

/** The last `value` that stayed the same for `delayMs`, and at first the initial one. */
export function useDebounced<T extends string | object>(value: T, delayMs: number): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), delayMs);
    return () => clearTimeout(timer);
  }, [value, delayMs]);
  return settled;
}
