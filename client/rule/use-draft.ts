import { createContext, use, useEffect, useMemo, useState } from 'react';
import type { LiveStore } from '../connection/live-store.ts';
import type { LiveRule } from '../connection/own-keys.ts';
import { usePreference } from '../hooks/local-storage.ts';
import { useListener } from '../hooks/use-listener.ts';
import { DraftEditor, type DraftState } from './draft-editor.ts';
import { ruleApi } from './rule-api.ts';
import type { RuleDraft } from './rule-draft.ts';

interface DraftContextValue extends DraftState, Pick<RuleDraft, 'changes' | 'drafted' | 'hasChanges'> {
  editor: DraftEditor;
  /** As typed, and kept in the browser. */
  author: string;
  setAuthor(author: string): void;
}

export const DraftContext = createContext<DraftContextValue | null>(null);
export const useDraft = () => use(DraftContext)!;

/** The value of `DraftContext`, for as long as the rule has the bands of `first`. */
export function useDraftEditor(store: LiveStore, first: LiveRule, canApply: boolean, isUp: boolean): DraftContextValue {
  const [changed, setChanged] = useState<DraftState>();
  const [editor] = useState(() => new DraftEditor(first, ruleApi(store.view.info.name), setChanged));

  // Not through `useLive`, so that a change also completes while the tab is hidden.
  useEffect(() => {
    const follow = () => {
      const { rule } = store.view;
      if (rule?.bands.join() === editor.writer.rule.bands.join()) editor.follow(rule);
    };
    follow();
    return store.subscribe(follow);
  }, [editor, store]);

  useEffect(() => {
    editor.canApply = canApply && isUp;
  }, [editor, canApply, isUp]);

  useEffect(() => {
    if (!canApply) return;
    void editor.writer.open();
    return () => editor.writer.close();
  }, [editor, canApply]);

  const [author, setAuthor] = usePreference('author', '');
  useEffect(() => {
    editor.author = author.trim();
  }, [editor, author]);

  useListener('keydown', ({ key }) => key === 'Escape' && editor.cancelDrag());

  const state = changed ?? editor.state;
  return useMemo(() => {
    const { changes, drafted, hasChanges } = state.draft;
    return { ...state, editor, changes, drafted, hasChanges, author, setAuthor };
  }, [state, editor, author]);
}
