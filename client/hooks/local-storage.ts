import { useState } from 'react';

// Values kept in the browser. Storage may be forbidden or full, and the page works without it.

export function loadLocal<T>(name: string, fallback: T): T {
  try {
    return JSON.parse(localStorage.getItem(`sidestream.${name}`) ?? 'null') ?? fallback;
  } catch {
    return fallback;
  }
}

export function saveLocal(name: string, value: unknown): void {
  try {
    localStorage.setItem(`sidestream.${name}`, JSON.stringify(value));
  } catch {
    // The preference then lasts until the page is closed.
  }
}

/** State that outlives a reload. */
export function usePreference<T>(name: string, fallback: T): [T, (value: T) => void] {
  const [value, setValue] = useState(() => loadLocal(name, fallback));
  const change = (next: T) => {
    saveLocal(name, next);
    setValue(next);
  };
  return [value, change];
}
