import './dock.css';
import { createContext, type ReactNode, use, useState } from 'react';
import { createPortal } from 'react-dom';
import { IconButton } from './buttons.tsx';
import { Notice, type NoticeProps } from './notice.tsx';

const DockContext = createContext<HTMLElement | null>(null);

/** Ends its children with a place for notices that stays at the foot of the screen, so that one moves nothing. */
export function Dock({ children }: { children: ReactNode }) {
  const [dock, setDock] = useState<HTMLElement | null>(null);
  return (
    <DockContext value={dock}>
      {children}
      <div className="dock stack" ref={setDock} />
    </DockContext>
  );
}

/** A notice in the nearest dock, until it is dismissed or no longer rendered. */
export function DockedNotice({ isAlert, ...notice }: NoticeProps & { isAlert?: boolean }) {
  const dock = use(DockContext);
  const [isDismissed, setDismissed] = useState(false);
  if (!dock || isDismissed) return null;
  return createPortal(
    <div className="docked compact" role={isAlert ? 'alert' : undefined}>
      <Notice {...notice} />
      <IconButton icon="close" label="Dismiss" onClick={() => setDismissed(true)} />
    </div>,
    dock,
  );
}
