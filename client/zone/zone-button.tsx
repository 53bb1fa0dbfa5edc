import './zone.css';
import { Button } from '../controls/buttons.tsx';
import { useShowDetail } from '../pipeline/detail.ts';
import { useZone } from './use-zone.ts';

/** `Los Angeles`. Names such as `Etc/GMT+5` and `US/Pacific` need their first part. */
const shortName = (zone: string) => zone.replace(/^(?!Etc|US).*\//, '').replaceAll('_', ' ');

/** Names the zone, and opens the picker. A phone has room for it in the toolbar, and other screens in the caption. */
export function ZoneButton({ place }: { place: 'toolbar' | 'caption' }) {
  const show = useShowDetail();
  const { name } = useZone();
  return (
    <Button
      className={`zone-in-${place} clipped`}
      aria-label={`Time zone: ${name}`}
      title={`Times are shown in ${name}`}
      onClick={() => show({ kind: 'zone' })}
    >
      {place === 'caption' && <span className="muted">Time zone: </span>}
      {shortName(name)}
    </Button>
  );
}
