import { useView } from '../address/use-view.ts';
import type { View } from '../address/view.ts';
import type { LiveStore } from '../connection/live-store.ts';
import { Dialog } from '../controls/dialog.tsx';
import { Episodes } from '../episodes/episodes.tsx';
import { Groups } from '../groups/groups.tsx';
import { Keys } from '../keys/keys.tsx';
import { Outputs } from '../outputs/outputs.tsx';
import { type Detail, useShowDetail } from '../pipeline/detail.ts';
import { RecordDetail } from '../records/record-detail.tsx';
import { Rejected } from '../rejected/rejected.tsx';
import { Revisions } from '../revisions/revisions.tsx';
import { DateRange } from '../toolbar/date-range.tsx';
import { WatchDialog } from '../watches/watch-dialog.tsx';
import { Workers } from '../workers/workers.tsx';
import { ZonePicker } from '../zone/zone-picker.tsx';

const TITLES = {
  keys: 'Keys',
  groups: 'Groups',
  episodes: 'Alarm list',
  revisions: 'History',
  dates: 'Choose a range',
  zone: 'Time zone',
  record: 'Record',
  flow: 'Source and outputs',
  rejected: 'Rejected records',
  workers: 'Source and workers',
};

interface Props {
  detail: Detail | null;
  store: LiveStore;
  canEdit: boolean;
}

const needsOnlyStatus = (detail: Detail): detail is { kind: 'flow' | 'rejected' | 'workers' } =>
  detail.kind === 'flow' || detail.kind === 'rejected' || detail.kind === 'workers';

/** The dialogs that need the rule, and so open inside the dashboard. */
export function Details({ detail }: Pick<Props, 'detail'>) {
  const { changeView } = useView();
  const show = useShowDetail();
  if (!detail || needsOnlyStatus(detail)) return null;
  if (detail.kind === 'watches') return <WatchDialog id={detail.id} />;
  const { kind } = detail;
  const close = () => show(null);
  const choose = (change: Partial<View>) => {
    changeView(change);
    close();
  };
  const onZoom = (zoom: View['zoom']) => choose({ zoom });
  return (
    <Dialog key={kind} title={TITLES[kind]} wide={kind === 'keys' || kind === 'episodes'} onClose={close}>
      {kind === 'keys' && <Keys onDone={close} />}
      {kind === 'groups' && <Groups onDone={close} />}
      {kind === 'episodes' && <Episodes />}
      {kind === 'dates' && <DateRange onZoom={onZoom} />}
      {kind === 'zone' && <ZonePicker onChoose={(zone) => choose({ zone })} />}
      {kind === 'revisions' && <Revisions />}
      {kind === 'record' && <RecordDetail reading={detail.reading} band={detail.band} row={detail.row} />}
    </Dialog>
  );
}

/** The dialogs that need only the status, and so also open for a pipeline that could not start. */
export function StatusDetails({ detail, store, canEdit }: Props) {
  const show = useShowDetail();
  if (!detail || !needsOnlyStatus(detail)) return null;
  return (
    <Dialog key={detail.kind} title={TITLES[detail.kind]} onClose={() => show(null)}>
      {detail.kind === 'flow' && <Outputs store={store} canEdit={canEdit} />}
      {detail.kind === 'rejected' ? <Rejected store={store} /> : <Workers store={store} />}
    </Dialog>
  );
}
