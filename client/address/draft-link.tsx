// A link that carries a draft: `draft` in its query has the changes as the API takes them, and the revision that they are of.
import { useEffect, useState } from 'react';
import type { Draft, PublishedRevision } from '../../shared/rule.ts';
import { watchesOf } from '../../shared/watch.ts';
import { call, MAX_URL_CHARS, pipelineUrl } from '../connection/http.ts';
import { Button } from '../controls/buttons.tsx';
import { DockedFailure, DockedNotice } from '../controls/notice.tsx';
import { useAction } from '../hooks/use-action.ts';
import { usePipeline } from '../pipeline/context.ts';
import { ruleAt } from '../revisions/past-rules.ts';
import { editsBetween, settingsWith } from '../rule/settings.ts';
import { useDraft } from '../rule/use-draft.ts';
import { useView } from './use-view.ts';
import { searchOf, type View } from './view.ts';

export function CopyLink(to: Partial<View>) {
  const { view } = useView();
  const { info, rule, group } = usePipeline();
  const { draft, changes, hasChanges } = useDraft();
  const { busy, error, run } = useAction();
  const [copies, setCopies] = useState(0);
  // A page that is served over plain HTTP has no clipboard.
  const canCopy = window.isSecureContext;
  const copy = async () => {
    if (draft.problem) throw new Error(draft.problem);
    const url = new URL(location.href);
    url.search = searchOf({ ...view, pipeline: info.name, group: info.group ? group : undefined, ...to });
    if (hasChanges) url.searchParams.set('draft', JSON.stringify({ basedOn: rule.revision, ...changes }));
    if (url.href.length > MAX_URL_CHARS) throw new Error('The draft has too many changes to fit in one.');
    if (canCopy) await navigator.clipboard.writeText(url.href);
    else history.replaceState(null, '', url);
    setCopies(copies + 1);
  };
  return (
    <>
      <Button onClick={() => run(copy)}>Copy link</Button>
      <DockedFailure title="No link." message={error} />
      {copies > 0 && !busy && !error && (
        <DockedNotice
          key={copies}
          isAlert
          tone="plain"
          title={canCopy ? 'Link copied.' : 'Copy the link from the address bar.'}
        >
          It opens this range{hasChanges && ' and this draft'}.
        </DockedNotice>
      )}
    </>
  );
}

/** Only what differed from the link's revision, so that what others have changed since is kept. */
async function editsIn(text: string, pipeline: string) {
  const { basedOn, ...draft }: Draft & { basedOn: number } = JSON.parse(text);
  // The server judges what anyone may have typed. A list of watches suits a rule of either form.
  const watches = draft.watch ? watchesOf({ watch: draft.watch }) : [];
  const named = watches.map((watch) => ({ name: 'linked', ...watch }));
  const [revisions] = await Promise.all([
    call<PublishedRevision[]>(pipelineUrl(pipeline, 'revisions')),
    call(pipelineUrl(pipeline, 'preview'), { body: { ...draft, watch: named, last: 1, countsOnly: true } }),
  ]);
  if (!revisions.some(({ revision }) => revision === basedOn))
    throw new Error('This pipeline lacks the revision that it is based on.');
  for (const watch of watches) Object.assign(watch, { deadband: watch.deadband ?? 0, hold: watch.hold ?? '0s' });
  const base = ruleAt(revisions, basedOn);
  return editsBetween(base, settingsWith(base, draft), Object.keys(draft.keyChanges ?? {}));
}

/** Drafts what the page's address carries. It applies nothing. */
export function LinkedDraft() {
  const { info, isReadable } = usePipeline();
  const { editor } = useDraft();
  const [text, setText] = useState(() => new URLSearchParams(location.search).get('draft'));
  const { error, run } = useAction();
  useEffect(() => {
    if (text === null || !isReadable) return;
    setText(null);
    run(async () => editor.editAll(await editsIn(text, info.name)));
  }, [text, isReadable]);
  return <DockedFailure title="The link's draft was left out." message={error} />;
}
