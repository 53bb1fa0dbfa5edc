import { useRef, useState } from 'react';
import type { Sample } from '../../shared/setup.ts';
import { Button, IconButton } from '../controls/buttons.tsx';
import { isInvalid, type Typed } from '../controls/typed.ts';
import { groupText } from '../pipeline/labels.tsx';
import type { NewRule } from './use-new-rule.ts';

const OTHERS = 'others';
const UNLISTED = 'unlisted';

const focus = (element: HTMLElement | null) => element?.focus();

/** The end of the rule's sentence. A group that the sample does not list can be typed. */
export function GroupChooser({ groups, rule }: { groups: NonNullable<Sample['groups']>; rule: NewRule }) {
  const [isTyping, setTyping] = useState(false);
  const list = useRef<HTMLSelectElement>(null);
  const shown = rule.group === undefined ? [] : [rule.group];
  const names = [...new Set([...groups.rows.map(({ group }) => group), ...rule.own.keys(), ...shown])];
  const chosen = rule.group === undefined ? OTHERS : names.indexOf(rule.group);

  function choose(option: string) {
    setTyping(option === UNLISTED);
    if (option !== UNLISTED) rule.show(option === OTHERS ? undefined : names[Number(option)]);
  }

  function settle(text: string) {
    setTyping(false);
    if (text.trim()) rule.show(text.trim());
  }

  return (
    <>
      <span>for</span>
      <select
        ref={list}
        className="field setup-group"
        aria-label="Group of the threshold"
        value={isTyping ? UNLISTED : chosen}
        onChange={({ target }) => choose(target.value)}
      >
        <option value={OTHERS}>{rule.own.size > 0 ? 'all other groups' : 'all groups'}</option>
        {names.map((name, index) => (
          <option key={name} value={index}>
            {groupText(name)}
          </option>
        ))}
        <option value={UNLISTED}>a group called…</option>
      </select>
      {isTyping && (
        <input
          ref={focus}
          className="field setup-group"
          aria-label="Name of the group"
          autoCapitalize="off"
          spellCheck={false}
          onBlur={({ target }) => settle(target.value)}
          onKeyDown={(event) => {
            if (event.key !== 'Enter') return;
            // Or the key would go on to open the list.
            event.preventDefault();
            list.current?.focus();
          }}
        />
      )}
    </>
  );
}

interface Props {
  rule: NewRule;
  common: Typed<number>;
  unit: string;
}

/** Every threshold of the rule, since its sentence shows only one. */
export function OwnThresholds({ rule, common, unit }: Props) {
  if (rule.own.size === 0) return <p className="muted">To give a group its own threshold, choose it above.</p>;
  const show = (group: string | undefined, threshold: Typed<number>) => (
    <Button aria-pressed={group === rule.group} onClick={() => rule.show(group)}>
      <bdi className="clipped">{group === undefined ? 'All other groups' : groupText(group)}</bdi>{' '}
      {isInvalid(threshold) ? <b className="failure">no number</b> : <b>{`${threshold} ${unit}`.trim()}</b>}
    </Button>
  );
  return (
    <ul className="row compact setup-own" aria-label="Thresholds by group">
      {[...rule.own].map(([group, threshold]) => (
        <li key={group} className="row">
          {show(group, threshold)}
          <IconButton
            icon="close"
            label={`Remove the threshold of ${groupText(group)}`}
            onClick={() => rule.remove(group)}
          />
        </li>
      ))}
      <li className="row">{show(undefined, common)}</li>
    </ul>
  );
}
