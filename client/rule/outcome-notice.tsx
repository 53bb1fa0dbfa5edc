import { useMemo } from 'react';
import { DockedNotice } from '../controls/notice.tsx';
import { revisionText, ruleAt } from '../revisions/past-rules.ts';
import { useRevisions } from '../revisions/use-revisions.ts';
import type { SentChange } from './rule-api.ts';
import type { Edit } from './rule-draft.ts';
import { valueIn } from './settings.ts';
import { useDraft } from './use-draft.ts';

/** The revisions up to `newest` that changed what the edits change too. */
function ClashingRevisions({ clashes, newest }: { clashes: Edit[]; newest: number }) {
  const revisions = useRevisions().data;
  const clashing = useMemo(
    () =>
      revisions?.slice(1, newest).filter(({ revision }) => {
        const [before, after] = [ruleAt(revisions, revision - 1), ruleAt(revisions, revision)];
        return clashes.some(
          ({ setting, since }) => revision > since && valueIn(before, setting) !== valueIn(after, setting),
        );
      }),
    [revisions, clashes, newest],
  );
  return clashing?.map(({ revision, author, note }) => (
    <span key={revision}>
      Revision {revision} by <bdi>{author}</bdi>: {revisionText(revisions!, revision)}
      {note && (
        <>
          {' '}
          (“<bdi>{note}</bdi>”)
        </>
      )}
      .{' '}
    </span>
  ));
}

export function UnknownOutcome({ change }: { change: SentChange }) {
  return (
    <DockedNotice key="unknown" isAlert tone="caution" title="The outcome is unknown.">
      Your change ({change.text}) was sent but not confirmed. It may still go into force, even if you discard the draft.
      This page keeps asking, and will say what became of it.
    </DockedNotice>
  );
}

/** What became of the last change, unless it was simply made. */
export function OutcomeNotice() {
  const { outcome, contested, draft } = useDraft();
  const kept = !draft.isEmpty && ' Your draft is kept.';
  switch (outcome?.kind) {
    case undefined:
      return null;
    case 'clash':
      return (
        <DockedNotice key={outcome.rule.id} isAlert tone="caution" title="Someone else changed the same setting first.">
          <ClashingRevisions clashes={outcome.clashes} newest={outcome.rule.revision} />
          {contested
            ? 'Your draft is kept and is now compared with that. Apply it anyway, or discard it.'
            : 'Your change was not made.'}
        </DockedNotice>
      );
    case 'refused':
      return (
        <DockedNotice isAlert tone="failure" title="Not applied.">
          {outcome.message}
          {kept}
        </DockedNotice>
      );
    case 'unknown':
      return <UnknownOutcome change={outcome.change} />;
    case 'not-made':
      return (
        <DockedNotice key="not-made" isAlert tone="failure" title="Not applied.">
          Your change ({outcome.change.text}) was not stored, and will not go into force.{kept}
        </DockedNotice>
      );
    case 'made':
      return (
        <DockedNotice key="made" isAlert tone="plain" title="Applied.">
          Your change ({outcome.change.text}) was stored, as revision {outcome.revision}. History can undo it.
        </DockedNotice>
      );
  }
}
