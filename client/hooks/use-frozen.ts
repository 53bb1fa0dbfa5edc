import { useState } from 'react';

/** Follows `value`, but keeps the one that it has for as long as `isFrozen`. */
export function useFrozen<T>(value: T, isFrozen: boolean): T {
  const [frozen, setFrozen] = useState(isFrozen ? { value } : null);
  if (isFrozen !== (frozen !== null)) setFrozen(isFrozen ? { value } : null);
  return isFrozen && frozen ? frozen.value : value;
}
