import { useEffect, useState } from 'react';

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

/** Has an event for each preference, under its name, with the new value. */
const changes = new EventTarget();

/** State that outlives a reload, and is shared by all components that use its name. */
export function usePreference<T>(name: string, fallback: T): [T, (value: T) => void] {
  const [value, setValue] = useState(() => loadLocal(name, fallback));
  useEffect(() => {
    const follow = (event: Event) => setValue((event as CustomEvent<T>).detail);
    changes.addEventListener(name, follow);
    return () => changes.removeEventListener(name, follow);
  }, [name]);
  const change = (next: T) => {
    saveLocal(name, next);
    changes.dispatchEvent(new CustomEvent(name, { detail: next }));
  };
  return [value, change];
}
