import { useSyncExternalStore } from 'react';
import { loadLocal, saveLocal } from '../hooks/local-storage.ts';

type Theme = 'light' | 'dark';

const prefersLight = matchMedia('(prefers-color-scheme: light)');
const listeners = new Set<() => void>();
const resolved = new Map<string, string>();
let chosen = loadLocal<Theme | null>('theme', null);

const current = (): Theme => chosen ?? (prefersLight.matches ? 'light' : 'dark');

function show(): void {
  document.documentElement.dataset.theme = current();
  resolved.clear();
  for (const listener of listeners) listener();
}
prefersLight.addEventListener('change', show);
show();

export function chooseTheme(theme: Theme): void {
  chosen = theme;
  saveLocal('theme', theme);
  show();
}

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

/** Not `current`: the system's preference changes before its event, and a canvas would keep the old colours. */
const shown = () => document.documentElement.dataset.theme as Theme;

export const useTheme = () => useSyncExternalStore(subscribe, shown);

/** A CSS colour with its variables filled in, as a canvas needs it. */
export function resolveColour(css: string): string {
  let colour = resolved.get(css);
  if (!colour) {
    const probe = document.body.appendChild(document.createElement('i'));
    probe.style.color = css;
    colour = getComputedStyle(probe).color;
    probe.remove();
    resolved.set(css, colour);
  }
  return colour;
}
