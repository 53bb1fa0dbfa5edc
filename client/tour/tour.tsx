import './tour.css';
import { useEffect, useRef, useState } from 'react';
import { Button } from '../controls/buttons.tsx';
import { InDock } from '../controls/notice.tsx';
import { usePreference } from '../hooks/local-storage.ts';
import { usePipeline } from '../pipeline/context.ts';
import { stepsOf } from './steps.tsx';

/** The tour opens only when asked, and in the dock, so that the page stays usable and nothing moves. */
export function Tour() {
  const { rule } = usePipeline();
  const [isOpen, setOpen] = useState(false);
  const [wasSeen, setSeen] = usePreference('tour-seen', false);
  const opener = useRef<HTMLButtonElement>(null);
  if (rule.bands.length < 2) return null;
  const close = () => {
    setOpen(false);
    opener.current?.focus({ preventScroll: true });
  };
  const open = () => {
    setOpen(true);
    setSeen(true);
  };
  return (
    <>
      <Button ref={opener} className={wasSeen ? '' : 'tour-new'} aria-expanded={isOpen} onClick={isOpen ? close : open}>
        Tour
      </Button>
      {isOpen && (
        <InDock>
          <TourCard onClose={close} />
        </InDock>
      )}
    </>
  );
}

function TourCard({ onClose }: { onClose(): void }) {
  const steps = stepsOf(usePipeline());
  const [index, setIndex] = useState(0);
  const { title, about, scrollsTo = 'nearest', text, action } = steps[index]!;
  const isLast = index === steps.length - 1;
  const next = useRef<HTMLButtonElement>(null);

  useEffect(() => next.current?.focus({ preventScroll: true }), []);
  useEffect(() => {
    const part = document.querySelector(`[aria-label="${about}"]`);
    part?.toggleAttribute('data-toured', true);
    part?.scrollIntoView({ block: scrollsTo });
    return () => part?.removeAttribute('data-toured');
  }, [about, scrollsTo]);

  return (
    <section className="tour docked" aria-label="Tour" onKeyDown={({ key }) => key === 'Escape' && onClose()}>
      <p aria-live="polite">
        <b className="tour-title">
          {index + 1} of {steps.length}: {title}
        </b>
        {text}
      </p>
      <div className="row">
        {action}
        <Button aria-disabled={index === 0} onClick={() => setIndex(Math.max(index - 1, 0))}>
          Back
        </Button>
        <Button ref={next} className="primary" onClick={isLast ? onClose : () => setIndex(index + 1)}>
          {isLast ? 'Done' : 'Next'}
        </Button>
        {!isLast && <Button onClick={onClose}>Skip</Button>}
      </div>
    </section>
  );
}
