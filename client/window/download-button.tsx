import { useEffect, useRef, useState } from 'react';
import { formatCount, formatCountOf } from '../../shared/format.ts';
import type { PipelineInfo } from '../../shared/status.ts';
import type { Coverage, WindowProgress, WindowSpec, WindowTotals } from '../../shared/window.ts';
import { MAX_URL_CHARS, pipelineUrl, saveFile, saveUrl, send } from '../connection/http.ts';
import { IconButton } from '../controls/buttons.tsx';
import { DockedFailure, DockedNotice } from '../controls/notice.tsx';
import { useAction } from '../hooks/use-action.ts';
import { callWithProgress } from './call-with-progress.ts';
import { ReadSoFar } from './window-note.tsx';
import type { Answer } from './window-query.ts';

/** The readings that an answer is about, unless it is partial. */
export const pinnedWindow = ({ data, window }: Answer<{ covered: Coverage }>): WindowSpec | undefined =>
  data && !data.covered.partial ? { ...window, pin: data.covered.pin } : undefined;

async function save(url: string, body: object, fileName: string, signal: AbortSignal): Promise<void> {
  const address = `${url}?${new URLSearchParams({ body: JSON.stringify(body) })}`;
  // Many chosen keys, or a draft of their thresholds, fit only in a POST, which a link cannot make.
  if (address.length <= MAX_URL_CHARS) return saveUrl(address, fileName);
  const reply = await send(url, { body, signal });
  const [, named = fileName] = /filename="(.+?)"/.exec(reply.headers.get('content-disposition') ?? '') ?? [];
  saveFile(await reply.blob(), named);
}

interface Props {
  info: PipelineInfo;
  /** What the file holds; part of its name. */
  subject: string;
  path: string;
  /** The readings that the figure beside the button is about. Undefined while they cannot be downloaded. */
  window: WindowSpec | undefined;
  /** What is asked besides the window. */
  details: object | undefined;
  /** How many readings the figure rests on. */
  count: number | undefined;
  /** The same count, from the source as it is now. */
  recount(totals: WindowTotals): number;
}

export function DownloadButton({ info, subject, path, window, details, count, recount }: Props) {
  const { busy, error, run } = useAction();
  const [progress, setProgress] = useState<WindowProgress>();
  const [found, setFound] = useState<{ count: number; expected: number | undefined }>();
  const leaving = useRef<AbortController>(null);
  useEffect(() => () => leaving.current?.abort(), []);

  const download = async () => {
    leaving.current = new AbortController();
    const { signal } = leaving.current;
    setProgress(undefined);
    setFound(undefined);
    // The browser's own download would tell the page neither of a failure nor of a slow first read.
    const totals = await callWithProgress<WindowTotals>(info.name, 'totals', {
      body: window!,
      signal,
      onProgress: setProgress,
    });
    const body = { ...window, ...details, pin: totals.covered.pin };
    const fileName = `${[info.name, window!.group, subject].filter(Boolean).join('-')}.csv`;
    await save(pipelineUrl(info.name, path), body, fileName, signal);
    setFound({ count: recount(totals), expected: count });
  };
  const caveat = info.hasProcessFunction ? ', as if the process function had rejected nothing' : '';
  return (
    <>
      <DockedFailure title="Not downloaded." message={error} />
      {busy && progress && (
        <DockedNotice tone="plain" title={`Preparing the download of ${subject}.`}>
          <ReadSoFar progress={progress} />
        </DockedNotice>
      )}
      {found && found.count !== found.expected && (
        <DockedNotice isAlert tone="caution" title={`The download of ${subject} differs from the figure.`}>
          It covers {formatCountOf(found.count, 'reading')}, where the page counted {formatCount(found.expected)}. The
          source has changed since, as by retention or rotation.
        </DockedNotice>
      )}
      <IconButton
        icon="download"
        label={`Download ${subject} as CSV${caveat}`}
        disabled={busy || !window}
        onClick={() => run(download)}
      />
    </>
  );
}
