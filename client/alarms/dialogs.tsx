// Acknowledging an alarm, muting it, retiring its key, and the mutes in force.
import { type FormEvent, type ReactNode, useEffect, useRef, useState } from 'react';
import { phraseOf } from '../../shared/alarm-text.ts';
import type { Alarm, Mute } from '../../shared/alarms.ts';
import { DAY_MS, HOUR_MS } from '../../shared/time-units.ts';
import { pipelineUrl, send } from '../connection/http.ts';
import { Button } from '../controls/buttons.tsx';
import { Dialog } from '../controls/dialog.tsx';
import { Failure } from '../controls/notice.tsx';
import { Segmented } from '../controls/segmented.tsx';
import { usePreference } from '../hooks/local-storage.ts';
import { useAction } from '../hooks/use-action.ts';
import { groupText, keyText } from '../pipeline/labels.tsx';
import { useZone } from '../zone/use-zone.ts';
import type { ListedAlarm, ListedMute } from './use-alarms.ts';
import { minuteText } from './words.ts';

const LENGTHS = { '1 h': HOUR_MS, '8 h': 8 * HOUR_MS, '1 day': DAY_MS, '7 days': 7 * DAY_MS };
const LENGTH_TEXTS = Object.fromEntries(Object.keys(LENGTHS).map((length) => [length, length]));

type Scope = Pick<Mute, 'key' | 'group' | 'watch'>;

interface FormProps {
  verb: string;
  note?: string;
  save(words: { note: string; author: string }): Promise<unknown>;
  undo?: { label: string; run(): Promise<unknown> };
  children: ReactNode;
}

function NoteForm({ verb, note: firstNote = '', save, undo, children }: FormProps) {
  const form = useRef<HTMLFormElement>(null);
  const [note, setNote] = useState(firstNote);
  const [author, setAuthor] = usePreference('author', '');
  const { busy, error, run } = useAction();
  // Opening the dialog focuses the first element with this attribute, which React does not write.
  useEffect(() => form.current!.querySelector('[aria-label=Note]')!.setAttribute('autofocus', ''), []);
  // Closed by the browser, which then gives the focus back.
  const finish = (action: () => Promise<unknown>) =>
    busy || run(() => action().then(() => form.current?.closest('dialog')?.close()));
  const submit = (event: FormEvent) => {
    event.preventDefault();
    finish(() => save({ note: note.trim(), author: author.trim() }));
  };
  return (
    <form ref={form} className="stack" onSubmit={submit}>
      {children}
      <div className="alarm-note row">
        <input
          className="field"
          aria-label="Note"
          placeholder="Note (optional)"
          maxLength={500}
          value={note}
          onChange={({ target }) => setNote(target.value)}
        />
        <input
          className="field"
          aria-label="Your name"
          placeholder="Your name"
          maxLength={80}
          value={author}
          onChange={({ target }) => setAuthor(target.value)}
        />
        {undo && <Button onClick={() => finish(undo.run)}>{undo.label}</Button>}
        <Button type="submit" className="primary">
          {verb}
        </Button>
      </div>
      <Failure message={error} />
    </form>
  );
}

interface Props {
  listed: ListedAlarm;
  onClose(): void;
}

const urlOf = ({ alarm, source }: ListedAlarm, action: string) =>
  pipelineUrl(source.name, `alarms/${encodeURIComponent(alarm.id)}/${action}`);

interface OfferProps extends Props {
  onRetire(): void;
}

function RetireOffer({ listed, onRetire }: Omit<OfferProps, 'onClose'>) {
  if (listed.alarm.kind !== 'silent') return null;
  return (
    <p className="row compact muted">
      Was it taken out of service? <Button onClick={onRetire}>Retire it…</Button>
    </p>
  );
}

export function RetireDialog({ listed, onClose }: Props) {
  return (
    <Dialog title={`Retire ${keyText(listed.alarm.key)}`} holdsInput onClose={onClose}>
      <NoteForm verb="Retire" save={(body) => send(urlOf(listed, 'retire'), { body })}>
        <p>All its alarms close, and its tile goes. This cannot be taken back.</p>
        <p className="muted">If it ever sends a reading again, it is watched again.</p>
      </NoteForm>
    </Dialog>
  );
}

export function AcknowledgeDialog({ listed, onRetire, onClose }: OfferProps) {
  const { alarm, source } = listed;
  const zone = useZone();
  const url = urlOf(listed, 'acknowledge');
  const { acknowledgement: done } = alarm;
  return (
    <Dialog title={`Acknowledge ${keyText(alarm.key)}`} holdsInput onClose={onClose}>
      <NoteForm
        verb="Acknowledge"
        note={done?.note}
        save={(body) => send(url, { body })}
        undo={done && { label: 'Take back', run: () => send(url, { method: 'DELETE' }) }}
      >
        <p className="alarm-phrase" data-kind={alarm.kind}>
          {phraseOf(alarm, source.store.view.info.read).join('')}.
        </p>
        <p className="muted" role="status">
          {done
            ? `Acknowledged ${minuteText(zone, done.at, source.store.now)} by ${done.author}${done.note ? `: ${done.note}` : '.'}`
            : 'It stays listed until it closes, but no longer needs attention. Messages are sent as before.'}
        </p>
        {done?.note && (
          <p className="muted">An alarm has one note. A changed note replaces this one, and its author.</p>
        )}
        <RetireOffer {...{ listed, onRetire }} />
      </NoteForm>
    </Dialog>
  );
}

function scopeText({ key, group, watch }: Scope): string {
  const parts = [
    watch === undefined ? 'Every alarm' : `The watch ${watch}`,
    key === undefined ? [] : `of ${keyText(key)}`,
    group === undefined ? [] : `in the group ${groupText(group)}`,
  ];
  return parts.flat().join(' ');
}

/** A watch without a name is the rule's only one, so its alarm is the key's only one too. */
function scopesOf({ key, group, watch }: Alarm): Scope[] {
  const ofGroup = group === null ? [] : [{ group }];
  return watch === null ? [{ key }, ...ofGroup, {}] : [{ key, watch }, { key }, ...ofGroup, { watch }];
}

export function MuteDialog({ listed, onRetire, onClose }: OfferProps) {
  const { alarm, source } = listed;
  const scopes = scopesOf(alarm);
  const [chosen, choose] = useState(0);
  const [length, setLength] = useState('1 h');
  const save: FormProps['save'] = (words) => {
    // By the server's clock, which is the one that ends it.
    const until = Math.round(source.store.now) + LENGTHS[length as keyof typeof LENGTHS];
    return send(pipelineUrl(source.name, 'mutes'), { body: { ...scopes[chosen], until, ...words } });
  };
  return (
    <Dialog title={`Mute ${keyText(alarm.key)}`} holdsInput onClose={onClose}>
      <NoteForm verb="Mute" save={save}>
        <fieldset className="mute-scopes" aria-label="What to mute">
          {scopes.map((scope, at) => (
            <label key={scopeText(scope)}>
              <input type="radio" name="scope" checked={at === chosen} onChange={() => choose(at)} />
              {at === 0 ? 'This alarm, also if it comes again' : scopeText(scope)}
            </label>
          ))}
        </fieldset>
        <div className="row">
          For <Segmented label="For how long" choices={LENGTH_TEXTS} value={length} onChange={setLength} />
        </div>
        <p className="muted">No message is sent about new alarms. Topics and files still get every event.</p>
        <RetireOffer {...{ listed, onRetire }} />
      </NoteForm>
    </Dialog>
  );
}

interface MutesProps {
  mutes: ListedMute[];
  showsPipeline: boolean;
  canEdit: boolean;
  onClose(): void;
}

export function MutesDialog({ mutes, showsPipeline, canEdit, onClose }: MutesProps) {
  const zone = useZone();
  const { busy, error, run } = useAction();
  // A snapshot, so that ending one does not move the next under the pointer.
  const [shown] = useState(mutes);
  const end = ({ source, mute }: ListedMute) =>
    run(() => send(pipelineUrl(source.name, `mutes/${encodeURIComponent(mute.id)}`), { method: 'DELETE' }));
  return (
    <Dialog title="Mutes" onClose={onClose}>
      <ul className="mutes">
        {shown.map((listed) => {
          const { source, mute } = listed;
          const isOver = !mutes.some((each) => each.mute.id === mute.id && each.source.name === source.name);
          return (
            <li key={`${source.name} ${mute.id}`}>
              <p>
                {showsPipeline && `${source.name}: `}
                <b>{scopeText(mute)}</b> until {minuteText(zone, mute.until, source.store.now)}
                <br />
                <span className="small muted">{[mute.author, mute.note].filter(Boolean).join(': ')}</span>
              </p>
              {canEdit ? (
                <Button aria-disabled={isOver || busy} onClick={() => isOver || busy || end(listed)}>
                  {isOver ? 'Ended' : 'End'}
                </Button>
              ) : (
                isOver && 'Ended'
              )}
            </li>
          );
        })}
      </ul>
      <Failure message={error} />
    </Dialog>
  );
}
