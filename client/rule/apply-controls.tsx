import { type KeyboardEvent, type Ref, useEffect } from 'react';
import { ActionButton } from '../controls/action-button.tsx';
import { Switch } from '../controls/switch.tsx';
import { usePipeline } from '../page/pipeline-context.ts';
import { usePreference } from '../page/use-preference.ts';
import { useDraft } from './use-draft.ts';

export function ApplyButtons({ applyRef }: { applyRef: Ref<HTMLButtonElement> }) {
  const { canEdit, canChange } = usePipeline();
  const { editor, draft, isBusy, contested } = useDraft();
  const isReady = draft.hasChanges && !draft.problem;
  return (
    <>
      <ActionButton disabled={draft.isEmpty} onClick={() => editor.discard()}>
        Discard
      </ActionButton>
      {canEdit && (
        <ActionButton
          ref={applyRef}
          className="primary rule-apply number"
          title={draft.problem ?? draft.describe()}
          disabled={!isReady || isBusy || !canChange}
          onClick={() => editor.applyAnyway()}
        >
          <span className="clipped">Apply {isReady && draft.describe('brief')}</span>
          {contested && ' anyway'}
        </ActionButton>
      )}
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
export function Signature({ onEnter }: { onEnter(): void }) {
  const { editor, note } = useDraft();
  const [author, setAuthor] = usePreference('author', '');
  useEffect(() => {
    editor.author = author.trim();
  }, [editor, author]);
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key !== 'Enter' || event.nativeEvent.isComposing) return;
    // Or the same key would press the button that is given the focus.
    event.preventDefault();
    onEnter();
  };
  return (
    <div className="rule-signature row">
      <input
        className="field"
        aria-label="Note"
        placeholder="Why? (optional)"
        maxLength={500}
        value={note}
        onChange={(event) => editor.setNote(event.target.value)}
        onKeyDown={onKeyDown}
      />
      <input
        className="field"
        aria-label="Your name"
        placeholder="Your name"
        maxLength={80}
        value={author}
        onChange={(event) => setAuthor(event.target.value)}
        onKeyDown={onKeyDown}
      />
    </div>
  );
}
