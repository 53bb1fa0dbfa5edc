import type { LiveStore } from '../connection/live-store.ts';
import { Dialog } from '../controls/dialog.tsx';
import { Rejected } from '../rejected/rejected.tsx';
import { Workers } from '../workers/workers.tsx';
import type { Detail } from './details.tsx';

interface Props {
  detail: Detail | null;
  store: LiveStore;
  onClose(): void;
}

/** The dialogs that need only the status, and so also open for a pipeline that could not start. */
export function StatusDetails({ detail, store, onClose }: Props) {
  if (detail?.kind !== 'rejected' && detail?.kind !== 'workers') return null;
  const [title, Content] =
    detail.kind === 'rejected' ? ['Rejected records', Rejected] : ['Source and workers', Workers];
  return (
    <Dialog title={title} onClose={onClose}>
      <Content store={store} />
    </Dialog>
  );
}
