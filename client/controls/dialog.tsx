import './dialog.css';
import { type ReactNode, useEffect, useId, useRef } from 'react';
import { Boundary } from './boundary.tsx';
import { Dock } from './dock.tsx';
import { IconButton } from './icon-button.tsx';

interface Props {
  title: string;
  wide?: boolean;
  /** It holds something that closing would lose, so a click outside leaves it open. */
  holdsInput?: boolean;
  onClose(): void;
  children: ReactNode;
}

/** A modal dialog, open for as long as it is rendered. The browser keeps the focus inside, and gives it back. */
export function Dialog({ title, wide, holdsInput, onClose, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog
      ref={dialog}
      className={wide ? 'dialog wide' : 'dialog'}
      aria-labelledby={titleId}
      closedby={holdsInput ? 'closerequest' : 'any'}
      onClose={onClose}
    >
      <div className="dialog-head row">
        <h2 id={titleId}>{title}</h2>
        <span className="pushed" />
        <IconButton icon="close" label="Close" onClick={() => dialog.current?.close()} />
      </div>
      <div className="stack">
        <Dock>
          <Boundary name={title}>{children}</Boundary>
        </Dock>
      </div>
    </dialog>
  );
}
