import { createContext, use } from 'react';
import type { Reading } from '../../shared/protocol.ts';

/** What is open in a dialog. */
export type Detail =
  | { kind: 'keys' | 'groups' | 'episodes' | 'revisions' | 'dates' | 'zone' }
  | { kind: 'flow' | 'rejected' | 'workers' }
  /** One watch to edit, or without an id the list of all. */
  | { kind: 'watches'; id?: string }
  | { kind: 'record'; reading: Reading; band: number; row?: number };

export const ShowDetailContext = createContext<((detail: Detail | null) => void) | null>(null);
/** The function that opens a dialog, or closes it when given null. */
export const useShowDetail = () => use(ShowDetailContext)!;
