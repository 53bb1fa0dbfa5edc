import './watches.css';
import { formatCount } from '../../shared/format.ts';
import { severityOf } from '../../shared/watch.ts';
import { MAX_WATCHES } from '../../shared/watch-kinds.ts';
import { watchText } from '../../shared/watch-text.ts';
import { Button } from '../controls/buttons.tsx';
import { usePipeline } from '../pipeline/context.ts';
import { useShowDetail } from '../pipeline/detail.ts';
import { ApplyButtons } from '../rule/apply-controls.tsx';
import { OutcomeNotice } from '../rule/outcome-notice.tsx';
import { useDraft } from '../rule/use-draft.ts';
import { useAddWatch, useOpenCount } from './use-watches.ts';
import type { DraftedWatch } from './watch-draft.ts';
import { nameText } from './watch-text.ts';

/** The card at the foot of the Alarms view. */
export function Watches() {
  return (
    <section className="card stack watches" aria-label="Watches">
      <WatchList hasHeading />
      <OutcomeNotice />
    </section>
  );
}

export function WatchList({ hasHeading }: { hasHeading?: boolean }) {
  const { isUp } = usePipeline();
  const { draft } = useDraft();
  const addWatch = useAddWatch();
  const { watches } = draft;
  return (
    <>
      <div className="row watch-list-head">
        {hasHeading && <h2>Watches</h2>}
        <p className="small muted">
          {watches.length > 0
            ? "Open one to try a change on your history. A new limit applies from each key's next reading on."
            : 'Nothing is watched, so no alarm can open. Add a watch, and try it on your history first.'}
        </p>
        <div className="row pushed">
          {!draft.isEmpty && <ApplyButtons />}
          <Button disabled={!isUp || watches.filter(({ form }) => form).length >= MAX_WATCHES} onClick={addWatch}>
            Add a watch
          </Button>
        </div>
      </div>
      {watches.length > 0 && (
        <ul className="watch-list" style={{ '--rows': Math.ceil(watches.length / 2) } as object}>
          {watches.map((drafted) => (
            <li key={drafted.id}>
              <WatchRow drafted={drafted} />
            </li>
          ))}
        </ul>
      )}
    </>
  );
}

function WatchRow({ drafted }: { drafted: DraftedWatch }) {
  const show = useShowDetail();
  const { id, now, form, name, watch, problems, isChanged } = drafted;
  const open = useOpenCount()(now);
  const shown = form ? watch : now;
  return (
    <button type="button" className="watch-row" onClick={() => show({ kind: 'watches', id })}>
      <b className="clipped">{nameText(name)}</b>{' '}
      <span className={shown ? 'muted' : 'failure'}>
        {!shown ? Object.values(problems)[0] : form ? watchText(shown) : <s>{watchText(shown)}</s>}
        {shown && severityOf(shown) === 'critical' && ' · critical'}
      </span>{' '}
      <span className={`number ${isChanged ? 'drafted' : open ? '' : 'muted'}`}>
        {isChanged ? 'draft' : `${formatCount(open)} open`} <span aria-hidden="true">›</span>
      </span>
    </button>
  );
}

/** The rule bar's way to the watches. It leads straight to the only one, or to a new one. */
export function WatchesButton() {
  const show = useShowDetail();
  const { isUp } = usePipeline();
  const { watches } = useDraft().draft;
  const addWatch = useAddWatch();
  const [only] = watches.length === 1 ? watches : [];
  const text = only ? `Watch: ${only.watch ? watchText(only.watch) : 'draft'}` : `${watches.length} watches`;
  const isEmpty = watches.length === 0;
  return (
    <Button
      className={watches.some(({ isChanged }) => isChanged) ? 'clipped drafted' : 'clipped'}
      title={only && text}
      disabled={isEmpty && !isUp}
      onClick={isEmpty ? addWatch : () => show({ kind: 'watches', id: only?.id })}
    >
      {isEmpty ? 'Add a watch' : text}
    </Button>
  );
}
