import { useEffect } from 'react';
import { DockedNotice } from '../controls/dock.tsx';
import { Switch } from '../controls/switch.tsx';
import { usePipeline } from '../page/pipeline-context.ts';
import { usePreference } from '../page/use-preference.ts';
import { differences, thresholdText } from './rule-edits.ts';
import { useDraft } from './use-draft.ts';

export function ApplyButtons({ blocked }: { blocked: boolean }) {
  const { canChange } = usePipeline();
  const { editor, changes, base, applying, trouble } = useDraft();
  const subject = typeof changes.threshold === 'number' ? ` ${thresholdText(changes.threshold)}` : '';
  return (
    <>
      <button type="button" className="button" disabled={!base} onClick={() => editor.discard()}>
        Discard
      </button>
      <button
        type="button"
        className="button primary rule-apply number clipped"
        disabled={!base || applying || blocked || !canChange}
        // Leaving a field puts back its last valid text, which must not be applied by the same click.
        onMouseDown={(event) => blocked && event.preventDefault()}
        onClick={() => editor.apply()}
      >
        Apply{subject}
        {trouble?.kind === 'conflict' && ' anyway'}
      </button>
    </>
  );
}

export function ReleaseSwitch() {
  const { info } = usePipeline();
  const { editor } = useDraft();
  // Real data goes to real consumers, so there a slip of the hand must not change the rule.
  const { kind } = info.source;
  const [isOn, setOn] = usePreference(`apply-on-release.${kind}.${info.name}`, kind === 'generator');
  useEffect(() => {
    editor.appliesOnRelease = isOn;
  }, [editor, isOn]);
  return <Switch label="Apply on release" checked={isOn} onChange={setOn} />;
}

/** Who and why. It keeps its place without a draft, so that nothing moves when a drag begins. */
export function Signature() {
  const { editor, note } = useDraft();
  const [author, setAuthor] = usePreference('author', '');
  useEffect(() => {
    editor.author = author.trim();
  }, [editor, author]);
  return (
    <div className="rule-signature row">
      <input
        className="field"
        aria-label="Note"
        placeholder="Why? (optional)"
        maxLength={500}
        value={note}
        onChange={(event) => editor.setNote(event.target.value)}
      />
      <input
        className="field"
        aria-label="Your name"
        placeholder="Your name"
        maxLength={80}
        value={author}
        onChange={(event) => setAuthor(event.target.value)}
      />
    </div>
  );
}

export function ApplyTrouble() {
  const { trouble } = useDraft();
  if (!trouble) return null;
  if (trouble.kind === 'failure')
    return (
      <DockedNotice isAlert tone="failure" title="Not applied.">
        {trouble.message} Your draft is kept.
      </DockedNotice>
    );
  const { author, revision, note } = trouble.theirs;
  const changed = differences(trouble.before, trouble.theirs).join('; ') || 'the same rule';
  return (
    <DockedNotice key={revision} isAlert tone="caution" title="Someone else changed the rule first.">
      Revision {revision} by <bdi>{author}</bdi>: {changed}
      {note && (
        <>
          {' '}
          (“<bdi>{note}</bdi>”)
        </>
      )}
      . Your draft is kept and is now compared with it. Apply it anyway, or discard it.
    </DockedNotice>
  );
}
