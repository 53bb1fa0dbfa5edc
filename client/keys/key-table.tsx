import type { z } from 'zod';
import { formatCount, formatMean, formatRow, formatShare, formatValues } from '../../shared/format.ts';
import type { KeyPage, keysQuerySchema } from '../../shared/window.ts';
import { useView } from '../address/use-view.ts';
import { FittedTable } from '../controls/fitted-table.tsx';
import { usePipeline } from '../pipeline/context.ts';
import { groupText, KeyName } from '../pipeline/labels.tsx';
import { OwnThresholds } from '../rule/own-thresholds.tsx';
import { useZone } from '../zone/use-zone.ts';

export type Order = Pick<z.infer<typeof keysQuerySchema>, 'sort' | 'band' | 'descending'>;

const VALUES = { last: 'Last', min: 'Min', mean: 'Mean', max: 'Max' } as const;
const VALUE_COLUMNS = Object.keys(VALUES) as (keyof typeof VALUES)[];

interface Props {
  page: KeyPage;
  order: Order;
  onOrder(order: Order): void;
}

export function KeyTable({ page, order, onOrder }: Props) {
  const { view, toggleKey } = useView();
  const zone = useZone();
  const { rule, info, group } = usePipeline();
  const { bands } = rule;
  const showsGroups = !!info.group && group === null;
  const shares = bands.length > 1 ? [...bands.entries()].reverse() : [];
  const valueTexts = VALUE_COLUMNS.map((column) =>
    column === 'mean'
      ? page.rows.map(({ mean }) => formatMean(mean))
      : formatValues(page.rows.map((row) => row[column])),
  );
  const heading = (label: string, sort: Order['sort'], band = 0) => {
    const isSorted = order.sort === sort && order.band === band;
    return (
      <th
        key={`${sort} ${band}`}
        className={sort === 'key' ? undefined : 'number'}
        aria-sort={isSorted ? (order.descending ? 'descending' : 'ascending') : undefined}
      >
        <button
          type="button"
          className="link"
          onClick={() => onOrder({ sort, band, descending: isSorted ? !order.descending : sort !== 'key' })}
        >
          {label}
          {isSorted && <span aria-hidden="true">{order.descending ? ' ↓' : ' ↑'}</span>}
        </button>
      </th>
    );
  };
  return (
    <FittedTable label="Keys">
      <thead>
        <tr className="key-headings">
          {heading('Key', 'key')}
          {showsGroups && <th>Group</th>}
          {heading('Count', 'count')}
          {VALUE_COLUMNS.map((column) => heading(VALUES[column], column))}
          {shares.map(([band, name]) => heading(`In ${name}`, 'share', band))}
          {heading('Last seen', 'lastSeen')}
          {shares.length > 0 && <th className="number">Its own threshold</th>}
        </tr>
      </thead>
      <tbody>
        {page.rows.map((row, rowIndex) => (
          <tr key={row.key} className="key-row">
            <th scope="row" className="key-cell" title={row.key}>
              <label>
                <input type="checkbox" checked={view.keys.includes(row.key)} onChange={() => toggleKey(row.key)} />
                <KeyName name={row.key} />
              </label>
            </th>
            {showsGroups && (
              <td className="key-group clipped" data-label="Group" title={row.group}>
                <bdi>{groupText(row.group ?? '')}</bdi>
              </td>
            )}
            <td className="number" data-label="Count">
              {formatCount(row.count)}
            </td>
            {VALUE_COLUMNS.map((column, index) => (
              <td key={column} className="number" data-label={VALUES[column]}>
                {valueTexts[index]![rowIndex]}
              </td>
            ))}
            {shares.map(([band, name]) => (
              <td key={name} className="number" data-label={`In ${name}`}>
                {formatShare(row.bands[band] ?? 0, row.count)}
              </td>
            ))}
            <td className="number muted" data-label="Last seen">
              {row.quiet && (
                <span className="pill caution" title="Silent for much longer than is usual for this key">
                  quiet
                </span>
              )}{' '}
              {page.covered.timed ? zone.time(row.lastSeen) : formatRow(row.lastSeen)}
            </td>
            {shares.length > 0 && (
              <td className="number compact" data-label="Its own threshold">
                <OwnThresholds owner={{ part: 'key', key: row.key, group: row.group }} />
              </td>
            )}
          </tr>
        ))}
      </tbody>
    </FittedTable>
  );
}
