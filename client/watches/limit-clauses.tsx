import { clearingValue, deadbandFor } from '../../shared/watch-text.ts';
import { IconButton } from '../controls/buttons.tsx';
import { NumberField } from '../controls/parsed-field.tsx';
import { isInvalid, numberWhere, type Typed } from '../controls/typed.ts';
import { useGroups } from '../groups/use-groups.ts';
import { usePipeline } from '../pipeline/context.ts';
import { groupText } from '../pipeline/labels.tsx';
import { type ClauseProps, fieldOf } from './clause.tsx';
import type { GroupLimit } from './watch-form.ts';

/** Only the pipeline's value has a known unit. */
function Unit({ form }: ClauseProps) {
  const { unit, value } = usePipeline().info.read;
  return unit && (form.field === undefined || form.field === value) && <span>{unit}</span>;
}

/** One limit, or one for each of some groups. */
export function LimitClause(props: ClauseProps) {
  const { form, saved, onChange } = props;
  const { info } = usePipeline();
  const limit = form.limit!;
  const set = (next: typeof limit) => onChange({ ...form, limit: next });
  const limits = Array.isArray(limit) ? limit : [];
  const savedLimits = new Map(Array.isArray(saved?.limit) ? saved.limit : []);
  const last = Array.isArray(limit) ? limit.at(-1)![1] : limit;
  return (
    <>
      {!Array.isArray(limit) && (
        <span className="watch-clause">
          <NumberField {...fieldOf(props, 'limit')} label="Limit" value={limit} onChange={set} />
          <Unit {...props} />
        </span>
      )}
      {limits.map(([group, value], index) => (
        <span key={group} className="watch-clause">
          {index > 0 && 'or'}
          <NumberField
            className={savedLimits.get(group) === value ? '' : 'drafted'}
            onEnter={props.onEnter}
            label={`Limit for ${groupText(group)}`}
            value={value}
            onChange={(next) => set(limits.with(index, [group, next]))}
          />
          <Unit {...props} />
          <span className="clipped">
            in <b>{groupText(group)}</b>
          </span>
          <IconButton
            icon="close"
            label={limits.length > 1 ? `Do not watch ${groupText(group)}` : 'Watch all groups'}
            onClick={() => set(limits.length > 1 ? limits.toSpliced(index, 1) : value)}
          />
        </span>
      ))}
      {info.group && <GroupAdder limits={limits} onAdd={(group) => set([...limits, [group, last]])} />}
    </>
  );
}

function GroupAdder({ limits, onAdd }: { limits: GroupLimit[]; onAdd(group: string): void }) {
  const limited = new Set(limits.map(([group]) => group));
  const others = useGroups().names.filter((group) => !limited.has(group));
  return (
    <select
      className="field muted watch-groups"
      aria-label="Give a group its own limit"
      title="With limits by group, other groups are not watched"
      value=""
      onChange={({ target }) => onAdd(JSON.parse(target.value))}
    >
      <option value="">{limits.length > 0 ? 'Add a group' : 'in all groups'}</option>
      {others.map((group) => (
        <option key={group} value={JSON.stringify(group)}>
          {limits.length > 0 ? '' : 'only in '}
          {groupText(group)}
        </option>
      ))}
    </select>
  );
}

const parseMargin = numberWhere((margin) => margin >= 0, 'The distance at which an alarm clears cannot be negative.');

/** The deadband: as the value that ends an alarm where there is one limit, and otherwise as a distance. */
export function ClearingClause(props: ClauseProps) {
  const { form, onChange } = props;
  const { kind, limit } = form;
  const deadband = form.deadband!;
  const set = (next: Typed<number>) => onChange({ ...form, deadband: next });
  const side = kind === 'above' ? 'below' : 'above';
  const shared = {
    ...fieldOf(props, 'deadband'),
    title: 'The distance from the limit is the deadband of a pipeline file',
  };
  if (limit === undefined || Array.isArray(limit))
    return (
      <span className="watch-clause">
        and clear
        <NumberField {...shared} label="Distance to clear" value={deadband} parse={parseMargin} onChange={set} />
        <Unit {...props} />
        <span>{limit ? `${side} the limit` : 'outside it'}</span>
      </span>
    );
  // It follows the limit at the same distance, and so has no value while the limit is being typed.
  const from = isInvalid(limit) ? undefined : limit;
  return (
    <span className="watch-clause">
      and clear {side}
      <NumberField<number | undefined>
        {...shared}
        label={`Clear ${side}`}
        disabled={from === undefined}
        value={isInvalid(deadband) ? deadband : from === undefined ? undefined : clearingValue(kind, from, deadband)}
        parse={numberWhere((value) => deadbandFor(kind, from!, value) >= 0, `An alarm clears at ${from} or ${side}.`)}
        onChange={(value) => set(isInvalid(value) ? value : deadbandFor(kind, from!, value!))}
      />
      <Unit {...props} />
    </span>
  );
}
