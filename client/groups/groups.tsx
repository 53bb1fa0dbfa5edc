import './groups.css';
import { useState } from 'react';
import { formatCount, formatCountOf } from '../../shared/format.ts';
import { useView } from '../address/use-view.ts';
import { Button } from '../controls/buttons.tsx';
import { FittedTable } from '../controls/fitted-table.tsx';
import { DockedFailure } from '../controls/notice.tsx';
import { Pager } from '../controls/pager.tsx';
import { groupText } from '../pipeline/labels.tsx';
import { OwnThresholds } from '../rule/own-thresholds.tsx';
import { groupCount } from '../rule/settings.ts';
import { useDraft } from '../rule/use-draft.ts';
import { WindowNote } from '../window/window-note.tsx';
import { useGroups } from './use-groups.ts';

const PAGE_SIZE = 25;

/** Every group beside its own thresholds. */
export function Groups({ onDone }: { onDone(): void }) {
  const { chooseGroup } = useView();
  const { draft, drafted, changes } = useDraft();
  const { answer, names, counts } = useGroups();
  const [{ search, skip }, setQuery] = useState({ search: '', skip: 0 });
  const matching = names.filter((name) => groupText(name).toLowerCase().includes(search.toLowerCase()));
  const unlisted = answer.data ? answer.data.total - counts.size : 0;
  const open = (name: string) => {
    chooseGroup(name);
    onDone();
  };
  return (
    <>
      <div className="row">
        <input
          className="field"
          type="search"
          aria-label="Search groups"
          placeholder="Search groups…"
          value={search}
          onChange={({ target }) => setQuery({ search: target.value, skip: 0 })}
        />
        <Button className="primary pushed" disabled={!changes.groupChanges} onClick={onDone}>
          Review the draft
        </Button>
      </div>
      <p className="muted">
        Own thresholds: {formatCount(groupCount(drafted))} of {formatCountOf(names.length, 'group')}.{' '}
        {unlisted > 0 && `The range has ${formatCountOf(unlisted, 'smaller one')} more.`}
      </p>
      <FittedTable label="Groups">
        <thead>
          <tr>
            <th>Group</th>
            <th className="number">Readings</th>
            <th className="number">Its own threshold</th>
          </tr>
        </thead>
        <tbody>
          {matching.slice(skip, skip + PAGE_SIZE).map((name) => (
            <tr key={name} className="key-row">
              <th scope="row" className="key-cell group-cell" title={name}>
                <button type="button" className="link clipped" onClick={() => open(name)}>
                  <bdi>{groupText(name)}</bdi>
                </button>
              </th>
              <td className="number" data-label="Readings">
                {formatCount(counts.get(name) ?? (answer.data && !unlisted ? 0 : null))}
              </td>
              <td className="number compact" data-label="Its own threshold">
                <OwnThresholds owner={{ part: 'group', group: name }} />
              </td>
            </tr>
          ))}
        </tbody>
      </FittedTable>
      {matching.length === 0 && <p className="muted">No group matches.</p>}
      <div className="row compact">
        <span className="small muted">
          <WindowNote answer={answer}>An empty field stands for the shared threshold.</WindowNote>
        </span>
        <Pager
          skip={skip}
          take={PAGE_SIZE}
          total={matching.length}
          onSkip={(next) => setQuery({ search, skip: next })}
        />
      </div>
      <DockedFailure title="Not valid." message={draft.problem} />
    </>
  );
}
