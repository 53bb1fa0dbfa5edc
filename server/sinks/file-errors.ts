import { CHOICES, messageOf, SidestreamError } from '../core/errors.ts';

const NO_ROOM: Record<string, string> = {
  ENOSPC: 'the disk is full',
  EDQUOT: 'the disk quota is used up',
  EFBIG: 'the file is as large as the system allows',
};

export function fileFailure(path: string, cause: unknown): SidestreamError {
  if (cause instanceof SidestreamError) return cause;
  const noRoom = NO_ROOM[(cause as NodeJS.ErrnoException).code ?? ''];
  const [code, reason, remedy] = noRoom
    ? ['disk_full', noRoom, 'Make room']
    : ['file_unwritable', messageOf(cause), 'Check the path and its permissions'];
  const message = `Cannot write ${path}: ${reason}. ${remedy}, then start again: the pipeline goes on from its last commit, and nothing is lost.`;
  return new SidestreamError('fatal', code, message, { cause });
}

export function fileChanged(path: string, how: string): SidestreamError {
  const message = `${path} ${how}, so it no longer holds exactly what the pipeline wrote. To go on, put it back as it was.`;
  const choices = {
    resume: 'once the pipeline names another file: go on into that one',
    reset: CHOICES.reset,
  };
  return new SidestreamError('fatal', 'file_changed', message, { choices });
}

export function fileInUse(path: string, writer?: { pipeline: string; place: string }): SidestreamError {
  const who = writer ? `: the pipeline ${writer.pipeline}, with its state in ${writer.place}` : '';
  const message = `Another instance is already writing ${path}${who}. Stop it, or write to another file.`;
  return new SidestreamError('usage', 'already_running', message);
}
