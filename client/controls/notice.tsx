import './notice.css';
import { createContext, type ReactNode, use, useState } from 'react';
import { createPortal } from 'react-dom';
import { Button, IconButton } from './buttons.tsx';

interface NoticeProps {
  tone: 'plain' | 'good' | 'caution' | 'failure';
  title: string;
  /** What to do about it. */
  children: ReactNode;
  action?: { label: string; run(): void };
}

export function Notice({ tone, title, children, action }: NoticeProps) {
  return (
    <div className="notice row" data-tone={tone}>
      <p>
        <b>{title}</b> {children}
      </p>
      {action && (
        <Button className="compact" onClick={action.run}>
          {action.label}
        </Button>
      )}
    </div>
  );
}

/** Why something that the user asked for failed, if it did. */
export function Failure({ message }: { message: string | undefined }) {
  return (
    message && (
      <span className="failure" role="alert">
        {message}
      </span>
    )
  );
}

const DockContext = createContext<HTMLElement | null>(null);

/** Adds a sticky area for notices at the foot of the screen, so that a new notice does not shift the layout. */
export function Dock({ children }: { children: ReactNode }) {
  const [dock, setDock] = useState<HTMLElement | null>(null);
  return (
    <DockContext value={dock}>
      {children}
      <div className="dock stack" ref={setDock} />
    </DockContext>
  );
}

export function InDock({ children }: { children: ReactNode }) {
  const dock = use(DockContext);
  return dock && createPortal(children, dock);
}

interface DockedProps extends NoticeProps {
  isAlert?: boolean;
  /** For a caller that remembers the dismissal for longer than the notice is rendered. */
  onDismiss?(): void;
}

/** A notice in the nearest dock, until it is dismissed or no longer rendered. */
export function DockedNotice({ isAlert, onDismiss, ...notice }: DockedProps) {
  const [isDismissed, setDismissed] = useState(false);
  if (isDismissed) return null;
  return (
    <InDock>
      <div className="docked compact" role={isAlert ? 'alert' : undefined}>
        <Notice {...notice} />
        <IconButton icon="close" label="Dismiss" onClick={onDismiss ?? (() => setDismissed(true))} />
      </div>
    </InDock>
  );
}

/** As `Failure`, but in the dock. */
export function DockedFailure({ title, message }: { title: string; message: string | undefined }) {
  return (
    message && (
      <DockedNotice isAlert tone="failure" title={title}>
        {message}
      </DockedNotice>
    )
  );
}
