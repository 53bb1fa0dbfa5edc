import './caption.css';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { formatCountOf } from '../../shared/format.ts';
import { useView } from '../address/use-view.ts';
import { Button } from '../controls/buttons.tsx';
import { Dialog } from '../controls/dialog.tsx';
import { KeyName, keyText } from '../pipeline/labels.tsx';

/** What the charts show, and what narrows them. Its height is fixed, so a text that needs more opens in a dialog. */
export function Caption({ isPaused, children }: { isPaused: boolean; children: ReactNode }) {
  const { view, changeView } = useView();
  const text = useRef<HTMLDivElement>(null);
  const [isCut, setCut] = useState(false);
  const [isOpen, setOpen] = useState(false);
  useEffect(() => {
    const whole = text.current!;
    const room = whole.parentElement!;
    const observer = new ResizeObserver(() => setCut(whole.offsetHeight > room.offsetHeight));
    for (const element of [whole, room]) observer.observe(element);
    return () => observer.disconnect();
  }, []);

  return (
    <div className="caption row compact">
      <div className="caption-text small muted">
        <div ref={text}>
          <span className="caution" role="status">
            {isPaused && 'The view is paused; routing continues. '}
          </span>
          {children}
        </div>
      </div>
      {isCut && <Button onClick={() => setOpen(true)}>More…</Button>}
      <ChosenKeys />
      {view.zoom && <Button onClick={() => changeView({ zoom: null })}>Reset zoom</Button>}
      {isOpen && (
        <Dialog title="About these charts" onClose={() => setOpen(false)}>
          <p>{children}</p>
        </Dialog>
      )}
    </div>
  );
}

const MAX_CHIPS = 4;

/** A button to remove each chosen key if they are few, and one for all of them. */
function ChosenKeys() {
  const { view, changeView, toggleKey } = useView();
  return (
    <>
      {view.keys.length <= MAX_CHIPS &&
        view.keys.map((key) => (
          <Button
            key={key}
            className="key-chip"
            aria-label={`Stop choosing ${keyText(key)}`}
            onClick={() => toggleKey(key)}
          >
            <span className="clipped">
              <KeyName name={key} />
            </span>{' '}
            ×
          </Button>
        ))}
      {view.keys.length > 1 && (
        <Button className="all-keys" onClick={() => changeView({ keys: [] })}>
          Only {formatCountOf(view.keys.length, 'key')} ×
        </Button>
      )}
    </>
  );
}
