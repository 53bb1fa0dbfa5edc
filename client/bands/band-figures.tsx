import { formatCount, formatShare } from '../../shared/format.ts';
import type { Totals } from '../../shared/status.ts';
import type { WindowSpec } from '../../shared/window.ts';
import { DownloadButton } from '../controls/download-button.tsx';

interface Props {
  band: string;
  totals: Totals | undefined;
  /** Follows the share. */
  remark: string;
  window: WindowSpec;
}

export function BandFigures({ band, totals, remark, window }: Props) {
  const count = totals && (totals.bands[band] ?? 0);
  return (
    <div className="band-figures compact">
      <span className="number muted">{`${formatShare(count ?? 0, totals ? totals.in - totals.rejected : 0)} ${remark}`}</span>{' '}
      <b className="number">{formatCount(count)}</b>
      <DownloadButton subject={band} path="readings.csv" body={{ ...window, band }} />
    </div>
  );
}
