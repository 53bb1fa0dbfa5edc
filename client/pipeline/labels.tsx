import { formatCount } from '../../shared/format.ts';
import type { Cutover } from '../../shared/rule.ts';
import type { SourceInfo } from '../../shared/status.ts';
import { bandColour } from '../theme/colours.ts';
import { usePipeline } from './context.ts';

export function BandName({ band }: { band: number }) {
  const { bands } = usePipeline().rule;
  return <b style={{ color: bandColour(band, bands.length) }}>{bands[band]}</b>;
}

export const keyText = (key: string) => key || '(no key)';
export const groupText = (group: string) => group || '(no group)';

/** A column that has only a number reads badly as the subject of a sentence. */
export const valueName = (label: string | null) => (!label || /^(column )?\d+$/.test(label) ? undefined : label);

/** A key, with the colour that it has on the charts. */
export function KeyName({ name }: { name: string }) {
  const { keyColours } = usePipeline();
  return (
    <span className="key-name">
      <span className="dot" style={{ color: keyColours.of(name) }} />
      <span className="clipped clipped-start">
        <bdi>{keyText(name)}</bdi>
      </span>
    </span>
  );
}

export const originText = ({ position, isPartitioned }: SourceInfo, { partition, offset }: Cutover): string =>
  `${isPartitioned ? `partition ${partition}, ` : ''}${position} ${formatCount(offset)}`;
