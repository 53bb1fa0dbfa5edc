import type { RejectReason } from '../../shared/read.ts';
import type { Status } from '../../shared/status.ts';

export const REASONS: Record<RejectReason, { title: string; fix: string }> = {
  tombstone: {
    title: 'The message has no value',
    fix: 'A compacted topic marks deletions this way, and that needs no fix.',
  },
  empty: { title: 'The message is empty', fix: 'Look for a producer that sends blank lines.' },
  header: {
    title: 'The record is a header row',
    fix: 'A file was probably sent with its header, and that needs no fix.',
  },
  malformed: {
    title: 'The record is not in the expected format',
    fix: 'Check the format setting against the examples.',
  },
  value_missing: {
    title: 'The value field is missing or blank',
    fix: 'Name the field that holds the number in the value setting.',
  },
  value_not_a_number: {
    title: 'The value is not a number',
    fix: 'Check that the value setting names the field that holds the number.',
  },
  too_large: { title: 'The record is too large', fix: 'Have the producer send smaller records.' },
  too_deep: { title: 'The record is nested too deeply', fix: 'Have the producer send flatter records.' },
  unknown_schema: {
    title: 'The schema is unknown',
    fix: 'Check that the pipeline names the registry that the producer uses.',
  },
  damaged_batch: { title: 'The batch is damaged', fix: "Check the producer's compression and the broker's log." },
  process_failed: { title: 'The process function threw', fix: 'The examples show what it threw.' },
  not_utf8: {
    title: 'The key is not UTF-8',
    fix: 'If the file has another encoding, name it in the encoding setting.',
  },
  value_in_doubt: {
    title: 'The record has a field that looks more like the value',
    fix: 'Name the right field in the value setting.',
  },
  late: {
    title: 'The reading came late',
    fix: "Its time lies behind its key's newest by the late setting or more. The source needs no fix; raise that setting to route more of them.",
  },
  wrong_width: {
    title: 'The row has another number of cells',
    fix: 'A column was probably added or removed. Set read.width, and the column numbers, to match the new rows.',
  },
};

/** Late readings are set aside on purpose, and are no sign of a broken source. */
export const faultCount = ({ totals, reasons }: Status) => totals.rejected - (reasons.late ?? 0);

export const commonestFirst = (counts: Status['reasons']) =>
  (Object.keys(counts) as RejectReason[]).filter((reason) => counts[reason]).sort((a, b) => counts[b]! - counts[a]!);
