import { createContext, use, useLayoutEffect, useMemo, useState } from 'react';
import type { RuleChange } from '../../shared/api.ts';
import type { Revision, Rule } from '../../shared/rule.ts';
import { call, pipelineUrl } from '../connection/http.ts';
import { DraftEditor, type DraftState } from './draft-editor.ts';
import { ruleWith } from './rule-edits.ts';

export interface DraftFacts extends DraftState {
  editor: DraftEditor;
  /** The rule with the draft laid over it. */
  drafted: Rule;
}

export const DraftContext = createContext<DraftFacts | null>(null);
export const useDraft = () => use(DraftContext)!;

export const putRule = (pipeline: string, body: RuleChange) =>
  call<Revision>(pipelineUrl(pipeline, 'rule'), { method: 'PUT', body });

/** The value of `DraftContext`. */
export function useDraftEditor(pipeline: string, rule: Revision): DraftFacts {
  const [changed, setChanged] = useState<DraftState>();
  const [editor] = useState(() => new DraftEditor(rule, (change) => putRule(pipeline, change), setChanged));
  useLayoutEffect(() => editor.follow(rule), [editor, rule]);
  const state = changed ?? editor.state;
  return useMemo(() => ({ ...state, editor, drafted: ruleWith(state.rule, state.changes) }), [state, editor]);
}
