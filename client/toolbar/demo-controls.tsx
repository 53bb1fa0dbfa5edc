import '../demo/demo.css';
import { CrashButton } from '../demo/crash-button.tsx';
import { Steering } from '../demo/steering.tsx';
import { usePipeline } from '../pipeline/context.ts';
import { Tour } from '../tour/tour.tsx';

export function DemoControls() {
  const { info, canEdit } = usePipeline();
  if (!info.demo || !canEdit) return null;
  return (
    <fieldset className="demo row pushed" aria-label="Demo">
      <Tour />
      <Steering demo={info.demo} />
      {info.demo.crashes && <CrashButton newest={info.demo.crashes.at(-1)} />}
    </fieldset>
  );
}
