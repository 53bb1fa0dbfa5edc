import type { ReadSettings } from '../../../shared/read-settings.ts';
import { FileRows } from '../../connectors/file/rows.ts';
import type { Text } from '../../connectors/file/text.ts';
import { type Detection, describeRead } from '../../detect/propose.ts';
import { Batch } from '../../model/batch.ts';
import { isWhole } from '../../read/sample.ts';
import { describeSample, notesOf } from '../../runtime/sample/describe.ts';
import { Summarizer } from '../../runtime/sample/summary.ts';

/** Of a longer input, only this much is shown, since keys and times are slow to read before the code is warm. */
const SHOWN_BYTES = 16 << 10;

/** The input may be a pipe, so the sample is read again from its own bytes. */
async function summarize(top: Batch, read: ReadSettings) {
  const bytes = top.data.written();
  const text: Text = {
    append: (to, position, length) => to.writeBytes(bytes.subarray(position, position + length)),
    size: () => bytes.length,
    close() {},
  };
  const rows = new FileRows(read, !isWhole(top));
  const batch = new Batch();
  if (await rows.readTop(text)) await rows.fill(batch, text, 0, isWhole(top) ? bytes.length + 1 : SHOWN_BYTES);
  const summarizer = new Summarizer();
  summarizer.add(batch);
  return { ...summarizer.summary, isWhole: isWhole(top) };
}

/** Lines that show how the top of the input is understood: by the settings for routing, with the proposed key and time. */
export async function preview(top: Batch, proposal: Detection, routing: Detection): Promise<string[]> {
  const read = { ...proposal.read, ...routing.read, key: proposal.read.key, time: proposal.read.time };
  return [
    `Reading ${describeRead(read)}`,
    ...describeSample(await summarize(top, read), read.zone),
    ...notesOf(routing, proposal).map((note) => `Note: ${note}`),
  ];
}
