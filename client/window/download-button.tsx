import { pipelineUrl, saveFile, send } from '../connection/http.ts';
import { IconButton } from '../controls/buttons.tsx';
import { DockedFailure } from '../controls/notice.tsx';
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
  const download = async () => {
    const response = await send(pipelineUrl(info.name, path), { body });
    saveFile(await response.blob(), `${info.name}-${subject}.csv`);
  };
  const caveat = info.hasProcessFunction ? ', as if the process function had rejected nothing' : '';
  return (
    <>
      <DockedFailure title="Not downloaded." message={error} />
      <IconButton
        icon="download"
        label={`Download ${subject} as CSV${caveat}`}
        disabled={busy || !isReadable}
        onClick={() => run(download)}
      />
    </>
  );
}
