import { download, pipelineUrl } from '../connection/http.ts';
import { IconButton } from '../controls/buttons.tsx';
import { DockedNotice } from '../controls/dock.tsx';
import { useAction } from '../hooks/use-action.ts';
import { usePipeline } from '../pipeline/context.ts';

interface Props {
  /** What the file holds; part of its name. */
  subject: string;
  path: string;
  body: object;
}

export function DownloadButton({ subject, path, body }: Props) {
  const { info, isReadable } = usePipeline();
  const { busy, error, run } = useAction();
  const save = () => download(pipelineUrl(info.name, path), body, `${info.name}-${subject}.csv`);
  const caveat = info.hasProcessFunction ? ', as if the process function had rejected nothing' : '';
  return (
    <>
      {error && (
        <DockedNotice isAlert tone="failure" title="Not downloaded.">
          {error}
        </DockedNotice>
      )}
      <IconButton
        icon="download"
        label={`Download ${subject} as CSV${caveat}`}
        disabled={busy || !isReadable}
        onClick={() => run(save)}
      />
    </>
  );
}
