import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { onPath } from '../../scripts/system.js';
import type { Rig } from './rig.ts';
import { waitFor } from './wait-for.ts';

const MANUAL = join(import.meta.dirname, '../../docs/deploying.md');

export interface NginxOptions {
  port: number;
  /** The dashboard's port. */
  upstream: number;
  cert: string;
  key: string;
}

/** A real nginx on loopback, with the manual's configuration. Only its addresses and paths are replaced. */
export async function startNginx(rig: Rig, { port, upstream, cert, key }: NginxOptions) {
  const at = (name: string) => join(rig.folder, name);
  const site = /^```nginx\n(.*?)^```/ms
    .exec(readFileSync(MANUAL, 'utf8'))![1]!
    .replace('listen 443', `listen 127.0.0.1:${port}`)
    .replace(':3000', `:${upstream}`)
    .replace('/etc/ssl/example.com.crt', cert)
    .replace('/etc/ssl/example.com.key', key)
    .replace('/var/log/nginx', rig.folder);
  const folders = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((use) => `${use}_temp_path ${at(use)};`);
  // One process, which the rig can end.
  const main = `daemon off; master_process off; pid ${at('nginx.pid')}; events {}`;
  const config = rig.file('nginx.conf', `${main} http { access_log off; ${folders.join(' ')}\n${site}}`);
  const nginx = rig.spawn(onPath('nginx') ?? 'nginx', ['-e', 'stderr', '-c', config]);
  // It writes its id once it listens.
  await waitFor(() => existsSync(at('nginx.pid')) || !nginx.isRunning);
  return { accessLog: () => readFileSync(at('sidestream.log'), 'utf8') };
}
