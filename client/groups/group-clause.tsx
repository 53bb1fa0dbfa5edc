import './groups.css';
import type { ReactNode } from 'react';
import { formatCountOf } from '../../shared/format.ts';
import { useView } from '../address/use-view.ts';
import { usePipeline } from '../pipeline/context.ts';
import { useShowDetail } from '../pipeline/detail.ts';
import { thresholdText } from '../rule/rule-text.ts';
import { groupCount, ownerOf, ownThresholds } from '../rule/settings.ts';
import { useDraft } from '../rule/use-draft.ts';
import { GroupSelect } from './group-select.tsx';

export function GroupPicker() {
  const { chooseGroup } = useView();
  const { info, group } = usePipeline();
  return (
    <GroupSelect
      className="group-picker"
      label="Group"
      title={`Groups by ${info.group}`}
      none="all groups"
      value={group}
      onChange={chooseGroup}
    />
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
