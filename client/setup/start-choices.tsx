import './start-choices.css';
import { useId } from 'react';
import type { StartChoice } from '../../shared/setup.ts';
import type { Choices } from '../../shared/status.ts';
import { Button } from '../controls/buttons.tsx';

interface Props {
  choices: Choices;
  disabled: boolean;
  onStart(choice: StartChoice): void;
  /** Only a pipeline that is being made can take another name. */
  onRename?(): void;
}

/** A button for each way to start that is open, beside what it would do. */
export function StartChoices({ choices, disabled, onStart, onRename }: Props) {
  const id = useId();
  const row = (choice: keyof Choices, label: string, run?: () => void) =>
    choices[choice] &&
    run && (
      <li className="row">
        <Button aria-describedby={id + choice} disabled={disabled} onClick={run}>
          {label}
        </Button>
        <p id={id + choice} className="muted">
          {choices[choice].replace(/^./, (first) => first.toUpperCase())}.
        </p>
      </li>
    );
  return (
    <ul className="start-choices">
      {row('resume', 'Go on from before', () => onStart({ resume: true }))}
      {row('reset', 'Start afresh', () => onStart({ reset: true }))}
      {row('name', 'Choose another name', onRename)}
    </ul>
  );
}
