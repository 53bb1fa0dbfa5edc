import { ownValue } from '../../shared/own-value.ts';
import type { Newest, ShownRecord } from '../../shared/protocol.ts';
import type { OutputInfo } from '../../shared/status.ts';

/** An output with no shape and no condition forwards records as they came, so those of its bands are its own. */
export function newestRecordsOf({ name, shaped, takes, where }: OutputInfo, newest: Newest, bands: string[]): string[] {
  const own = ownValue(newest.outputs, name);
  if (own || shaped || where !== undefined) return own ?? [];
  return takes
    .flatMap((take): ShownRecord[] =>
      take === 'rejected' ? newest.rejected : (newest.bands[bands.indexOf(take)] ?? []),
    )
    .sort((a, b) => b.at - a.at || b.offset - a.offset)
    .map(({ text }) => text);
}
