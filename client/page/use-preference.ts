import { useState } from 'react';
import { recall, remember } from './memory.ts';

/** State that outlives a reload. */
export function usePreference<T>(name: string, fallback: T): [T, (value: T) => void] {
  const [value, setValue] = useState(() => recall(name, fallback));
  const change = (next: T) => {
    remember(name, next);
    setValue(next);
  };
  return [value, change];
}
