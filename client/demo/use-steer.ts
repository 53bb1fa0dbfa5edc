import type { DemoAction } from '../../shared/api.ts';
import { call, pipelineUrl } from '../connection/http.ts';
import { useAction } from '../hooks/use-action.ts';
import { usePipeline } from '../pipeline/context.ts';

export function useSteer() {
  const { name } = usePipeline().info;
  const { error, run } = useAction();
  return { error, steer: (body: DemoAction) => run(() => call(pipelineUrl(name, 'demo'), { body })) };
}
