import './groups.css';
import { type ReactNode, useMemo } from 'react';
import { formatCountOf } from '../../shared/format.ts';
import { useView } from '../address/use-view.ts';
import { usePipeline } from '../pipeline/context.ts';
import { useShowDetail } from '../pipeline/detail.ts';
import { groupText } from '../pipeline/labels.tsx';
import { thresholdText } from '../rule/rule-text.ts';
import { groupCount, ownerOf, ownThresholds } from '../rule/settings.ts';
import { useDraft } from '../rule/use-draft.ts';
import { useGroups } from './use-groups.ts';

/** The browser's own list, which finds one of 1,000 by its first letters. Values are JSON, as any text may be a group. */
export function GroupPicker() {
  const { chooseGroup } = useView();
  const { info, group } = usePipeline();
  const { names } = useGroups();
  const options = useMemo(
    () =>
      names.map((name) => (
        <option key={name} value={JSON.stringify(name)}>
          {groupText(name)}
        </option>
      )),
    [names],
  );
  return (
    <select
      className="field group-picker"
      aria-label="Group"
      title={`Groups by ${info.group}`}
      value={JSON.stringify(group)}
      onChange={({ target }) => chooseGroup(JSON.parse(target.value))}
    >
      <option value="null">all groups</option>
      {options}
    </select>
  );
}

/** The end of the rule's sentence. Its size is fixed, so that no choice or draft makes the sentence wrap anew. */
export function GroupClause({ children }: { children: ReactNode }) {
  return (
    <span className="group-clause">
      <span>for</span> <GroupPicker />{' '}
      <span className="group-remarks muted">
        <Inheritance />
        {children}
      </span>
    </span>
  );
}

function Inheritance() {
  const show = useShowDetail();
  const { group, isUp } = usePipeline();
  const { editor, drafted } = useDraft();
  const exceptions = groupCount(drafted);
  const hasOwn = group !== null && ownThresholds(drafted, ownerOf(group));
  const shared = thresholdText(drafted.threshold);
  const [text, title] = hasOwn
    ? [`use the shared ${shared}`, `Take away this group's own threshold, so that it follows the shared ${shared}`]
    : group !== null
      ? ['the shared threshold', 'Change the number to give this group its own threshold']
      : [exceptions ? `except for ${formatCountOf(exceptions, 'group')}` : 'none has its own', 'List the groups'];
  // One button for all three, so that it keeps the focus.
  return (
    <button
      type="button"
      className="link"
      title={title}
      disabled={hasOwn && !isUp}
      onClick={({ detail }) => detail > 1 || (hasOwn ? editor.clearGroup(group) : show({ kind: 'groups' }))}
    >
      {text}
    </button>
  );
}
