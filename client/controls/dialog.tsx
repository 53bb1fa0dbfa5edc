import './dialog.css';
import { type ReactNode, useEffect, useId, useRef, useState } from 'react';
import { useListener } from '../hooks/use-listener.ts';
import { Boundary } from './boundary.tsx';
import { Button, IconButton } from './buttons.tsx';
import { Dock } from './notice.tsx';

interface Props {
  title: string;
  wide?: boolean;
  /** It holds something that closing would lose, so a click outside leaves it open. */
  holdsInput?: boolean;
  /** What closing would lose. Escape then asks first. */
  loss?: string;
  onClose(): void;
  children: ReactNode;
}

/** Takes the focus, and gives it back when the element goes. */
function focusWhileMounted(element: HTMLElement | null): () => void {
  const previous = document.activeElement;
  element?.focus();
  return () => {
    if (previous instanceof HTMLElement) previous.focus();
  };
}

/** A modal dialog, open for as long as it is rendered. The browser keeps the focus inside, and gives it back. */
export function Dialog({ title, wide, holdsInput, loss, onClose, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useEffect(() => dialog.current?.showModal(), []);
  const [isAsking, setAsking] = useState(false);
  if (isAsking && !loss) setAsking(false);

  // The key itself is caught, because a browser lets a page refuse only one `cancel` in a row.
  useListener('keydown', (event) => {
    if (!loss || event.key !== 'Escape' || event.defaultPrevented || event.isComposing) return;
    event.preventDefault();
    setAsking((was) => !was);
  });

  return (
    <dialog
      ref={dialog}
      className={wide ? 'dialog wide' : 'dialog'}
      aria-labelledby={titleId}
      closedby={holdsInput ? 'closerequest' : 'any'}
      onCancel={(event) => {
        if (!loss) return;
        event.preventDefault();
        setAsking(true);
      }}
      onClose={onClose}
    >
      <div className="dialog-head">
        <h2 id={titleId}>{title}</h2>
        <IconButton icon="close" label="Close" onClick={() => dialog.current?.close()} />
        {isAsking && (
          <div className="dialog-question row" role="alert">
            <p>Close, and discard {loss}?</p>
            <Button ref={focusWhileMounted} onClick={() => setAsking(false)}>
              Keep editing
            </Button>
            <Button onClick={() => dialog.current?.close()}>Discard</Button>
          </div>
        )}
      </div>
      <div className="stack">
        <Dock>
          <Boundary name={title}>{children}</Boundary>
        </Dock>
      </div>
    </dialog>
  );
}
