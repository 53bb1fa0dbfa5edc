import './menu.css';
import { type ReactNode, useId, useRef, useState } from 'react';
import { useListener } from '../hooks/use-listener.ts';
import { Button } from './buttons.tsx';

interface Props {
  /** What its button shows. */
  face: ReactNode;
  /** Its name, where the face does not give all of it. */
  label?: string;
  /** The edge of the button that the panel lines up with. */
  side: 'left' | 'right';
  hasArrow?: boolean;
  children: ReactNode;
}

/** A button that discloses more controls, which stay mounted. Pressing a button among them closes it. */
export function Menu({ face, label, side, hasArrow = true, children }: Props) {
  const [isOpen, setOpen] = useState(false);
  const whole = useRef<HTMLDivElement>(null);
  const opener = useRef<HTMLButtonElement>(null);
  const panelId = useId();
  const isInside = (target: EventTarget | null) => whole.current!.contains(target as Node);
  // The focus goes back first, so that a dialog which opens next returns it to something that can be seen.
  const close = () => {
    opener.current!.focus();
    setOpen(false);
  };
  useListener('pointerdown', ({ target }) => isOpen && !isInside(target) && setOpen(false));
  useListener('focusin', ({ target }) => isOpen && !isInside(target) && setOpen(false));
  useListener('keydown', ({ key }) => isOpen && key === 'Escape' && close());
  return (
    <div ref={whole} className="menu">
      <Button
        ref={opener}
        className={hasArrow ? 'menu-arrow' : 'icon'}
        aria-label={label}
        title={label}
        aria-expanded={isOpen}
        aria-controls={panelId}
        onClick={() => setOpen(!isOpen)}
      >
        {face}
      </Button>
      <div
        id={panelId}
        className="menu-panel overlay"
        data-side={side}
        hidden={!isOpen}
        onClickCapture={({ target }) => isInside(target) && (target as Element).closest('button') && close()}
      >
        {children}
      </div>
    </div>
  );
}
