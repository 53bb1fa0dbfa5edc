import { freePorts } from '../../server/commands/demo/local-kafka.ts';
import type { Rig } from './rig.ts';
import { waitFor } from './wait-for.ts';

/** A real Alertmanager on loopback, with no cluster. It passes each alert on to `webhook` at once. */
export async function startAlertmanager(rig: Rig, webhook: string) {
  const config = {
    route: { receiver: 'test', group_by: ['...'], group_wait: '0s', group_interval: '1s' },
    receivers: [{ name: 'test', webhook_configs: [{ url: webhook, send_resolved: true }] }],
  };
  const address = `127.0.0.1:${(await freePorts(1))[0]}`;
  rig.spawn('prometheus-alertmanager', [
    `--config.file=${rig.file('alertmanager.yml', JSON.stringify(config))}`,
    '--storage.path=alertmanager',
    `--web.listen-address=${address}`,
    '--cluster.listen-address=',
  ]);
  const url = `http://${address}`;
  /** Those that are firing. */
  const alerts = async () => (await fetch(`${url}/api/v2/alerts`)).json();
  await waitFor(alerts);
  return { url, alerts };
}
