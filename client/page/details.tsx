import type { Reading } from '../../shared/protocol.ts';
import type { WindowSpec } from '../../shared/window.ts';
import type { LiveStore } from '../connection/live-store.ts';
import { Dialog } from '../controls/dialog.tsx';
import { Episodes } from '../episodes/episodes.tsx';
import { Keys } from '../keys/keys.tsx';
import { RecordDetail } from '../records/record-detail.tsx';
import { Rejected } from '../rejected/rejected.tsx';
import { Revisions } from '../revisions/revisions.tsx';
import { Workers } from '../workers/workers.tsx';
import type { ChangeView } from './use-view.ts';
import type { View } from './view.ts';

/** What is open in a dialog. */
export type Detail =
  | { kind: 'keys' | 'episodes' | 'revisions' | 'rejected' | 'workers' }
  | { kind: 'record'; reading: Reading; band: number };
export type ShowDetail = (detail: Detail | null) => void;

const TITLES: Record<Detail['kind'], string> = {
  keys: 'Keys',
  episodes: 'Episodes',
  revisions: 'History',
  rejected: 'Rejected records',
  workers: 'Source and workers',
  record: 'Record',
};

interface Props {
  detail: Detail;
  store: LiveStore;
  /** The window before it is narrowed to the chosen keys. */
  range: WindowSpec;
  window: WindowSpec;
  version: string;
  view: View;
  changeView: ChangeView;
  show: ShowDetail;
}

export function Details({ detail, store, range, window, version, view, changeView, show }: Props) {
  const { kind } = detail;
  const close = () => show(null);
  return (
    <Dialog key={kind} title={TITLES[kind]} wide={kind === 'keys'} onClose={close}>
      {kind === 'keys' && (
        <Keys
          window={range}
          version={version}
          chosen={view.keys}
          onChoose={(keys) => changeView({ keys })}
          onDone={close}
        />
      )}
      {kind === 'episodes' && (
        <Episodes
          {...{ store, window, version }}
          onZoom={(zoom) => {
            changeView({ zoom });
            close();
          }}
        />
      )}
      {kind === 'revisions' && <Revisions />}
      {kind === 'rejected' && <Rejected store={store} />}
      {kind === 'workers' && <Workers store={store} />}
      {kind === 'record' && <RecordDetail reading={detail.reading} band={detail.band} />}
    </Dialog>
  );
}
