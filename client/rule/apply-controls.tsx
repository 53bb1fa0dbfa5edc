import { type KeyboardEvent, type Ref, useEffect } from 'react';
import { ActionButton } from '../controls/buttons.tsx';
import { usePreference } from '../hooks/local-storage.ts';
import { usePipeline } from '../pipeline/context.ts';
import { useDraft } from './use-draft.ts';

interface Props {
  applyRef?: Ref<HTMLButtonElement>;
  /** The server has found a mistake in the draft. */
  isRefused?: boolean;
  /** Called when no draft is left, whether it was applied or discarded. */
  onDone?(): void;
}

export function ApplyButtons({ applyRef, isRefused, onDone }: Props) {
  const { info, canApply, canChange } = usePipeline();
  const { editor, draft, isBusy, contested } = useDraft();
  const isReady = draft.hasChanges && !draft.problem && !isRefused;
  const finish = () => editor.state.draft.isEmpty && onDone?.();
  return (
    <>
      <ActionButton
        disabled={draft.isEmpty}
        onClick={() => {
          editor.discard();
          finish();
        }}
      >
        Discard
      </ActionButton>
      {info.locked && <span className="muted">Locked by its file</span>}
      {canApply && (
        <ActionButton
          ref={applyRef}
          className="primary rule-apply number"
          title={draft.problem ?? draft.describe()}
          disabled={!isReady || isBusy || !canChange}
          onClick={() => editor.applyAnyway().then(finish)}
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
  // Off by default for real data, where an accidental drag would affect consumers.
  const { kind } = info.source;
  const [isOn, setOn] = usePreference(`apply-on-release.${kind}.${info.name}`, !!info.source.isSynthetic);
  useEffect(() => {
    editor.appliesOnRelease = isOn;
  }, [editor, isOn]);
  return (
    <label className="switch muted">
      <input
        type="checkbox"
        role="switch"
        aria-checked={isOn}
        checked={isOn}
        onChange={({ target }) => setOn(target.checked)}
      />
      Apply on release
    </label>
  );
}

export function NoteAndAuthor({ onEnter }: { onEnter(): void }) {
  const { editor, note, author, setAuthor } = useDraft();
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key !== 'Enter' || event.nativeEvent.isComposing) return;
    // Or the same key would press the button that is given the focus.
    event.preventDefault();
    onEnter();
  };
  return (
    <div className="rule-note row">
      <input
        className="field"
        aria-label="Note"
        placeholder="Why?"
        title="Why the rule changes, for its history. It may stay empty."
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
