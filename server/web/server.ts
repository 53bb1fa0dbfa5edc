import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { hostname } from 'node:os';
import { addressOf } from '../../shared/address.ts';
import { messageOf, SidestreamError } from '../base/errors.ts';
import type { Log } from '../base/log.ts';
import type { Pipeline } from '../runtime/pipeline.ts';
import { Access } from './access.ts';
import { createApp } from './app.ts';
import { MAX_CONNECTIONS } from './limits.ts';
import { type DashboardOptions, pageUrlOf } from './options.ts';
import { Wizard } from './setup/wizard.ts';
import { serveSockets } from './sockets.ts';

const DEFAULT_PORT = 3000;
const PORTS_TO_TRY = 100;

export interface Dashboard {
  /** The address to open, with the token if one was generated. */
  url: string;
  /** For the links in events, so never with a token. */
  pageUrl: string;
  close(): Promise<void>;
}

async function listen(server: Server, { host, port: given }: DashboardOptions): Promise<number> {
  for (let port = given ?? DEFAULT_PORT; ; port++) {
    try {
      await once(server.listen(port, host), 'listening');
      return (server.address() as AddressInfo).port;
    } catch (cause) {
      const isTaken = (cause as NodeJS.ErrnoException).code === 'EADDRINUSE';
      if (isTaken && given === undefined && port < DEFAULT_PORT + PORTS_TO_TRY) continue;
      const message = isTaken
        ? `Port ${port} is in use. Choose another with --port, or any free one with --port 0.`
        : `The dashboard cannot listen on ${host}, port ${port} (${messageOf(cause)}). Check --host and --port.`;
      throw new SidestreamError('usage', isTaken ? 'port_in_use' : 'cannot_listen', message, { cause });
    }
  }
}

/** Some proxies take their path off a request and some pass it on. `path` ends with a slash. */
function answerUnder(path: string, server: Server): void {
  const strip = (request: IncomingMessage) => {
    if (request.url?.startsWith(path)) request.url = request.url.slice(path.length - 1);
  };
  server.prependListener('request', strip).prependListener('upgrade', strip);
}

function localUrlOf(host: string, port: number): string {
  const isEverywhere = host === '0.0.0.0' || host === '::';
  return `http://${addressOf({ host: isEverywhere ? hostname() : host, port })}`;
}

/** Serves the page, the API and the socket. It runs the pipelines that were made in the page, and adds them to the map. */
export async function startDashboard(
  pipelines: Map<string, Pipeline>,
  options: DashboardOptions,
  log: Log,
): Promise<Dashboard> {
  const { host, publicUrl } = options;
  const access = new Access(options);
  const wizard = new Wizard(pipelines, options, log);
  const server = createServer(createApp(pipelines, wizard, access, log).set('trust proxy', publicUrl ? 1 : false));
  server.maxConnections = MAX_CONNECTIONS;
  const io = serveSockets(server, pipelines, wizard.stored, access, log);
  if (publicUrl) answerUnder(publicUrl.pathname, server);

  // The server's own `closeAllConnections` leaves WebSockets out.
  const connections = new Set<Socket>();
  server.on('connection', (connection) => {
    connections.add(connection.on('close', () => connections.delete(connection)));
  });

  const local = localUrlOf(host, await listen(server, options));
  if (publicUrl) log.info(`The dashboard listens at ${local} for the reverse proxy.`);
  const address = publicUrl?.href ?? local;
  const pageUrl = pageUrlOf(new URL(address));
  await Promise.all([wizard.stored.resume(pageUrl), wizard.uploads.prune()]);
  return {
    pageUrl,
    url: access.generatedToken ? new URL(`?token=${access.generatedToken}`, address).href : address,
    async close() {
      for (const connection of connections) connection.destroy();
      await Promise.all([io.close(), wizard.stored.close()]);
    },
  };
}
