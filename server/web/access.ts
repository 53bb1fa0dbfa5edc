import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { isIPv4 } from 'node:net';
import { parse as parseCookies } from 'cookie';
import type { RequestHandler, Response } from 'express';
import { SidestreamError } from '../base/errors.ts';
import { Refusal } from './errors.ts';
import type { AccessOptions } from './options.ts';

type Role = 'edit' | 'view';

const isLoopback = (name: string) =>
  ['localhost', '::1', '[::1]'].includes(name) || (isIPv4(name) && name.startsWith('127.'));

const digest = (text: string) => createHash('sha256').update(text).digest();
const matches = (given: string, token: string | undefined) => !!token && timingSafeEqual(digest(given), digest(token));

/** Decides who may view and who may edit, alike for HTTP and for the socket. */
export class Access {
  /** Goes into the printed address. A token that was given is never shown. */
  readonly generatedToken: string | undefined;
  private readonly editToken: string | undefined;

  constructor(private readonly options: AccessOptions) {
    const { host, token, viewToken, publicUrl } = options;
    if (token && token === viewToken) {
      throw new SidestreamError('usage', 'same_tokens', 'The view token would allow editing. Make the two differ.');
    }
    const needsToken = !isLoopback(host) || publicUrl || viewToken;
    this.generatedToken = needsToken && !token ? randomBytes(24).toString('base64url') : undefined;
    this.editToken = token || this.generatedToken;
  }

  /** Throws the `Refusal` that the request is to get. */
  admit(request: IncomingMessage): Role {
    this.checkHostAndOrigin(request);
    const { authorization = '', cookie = '' } = request.headers;
    const bearer = /^Bearer +(.+)$/i.exec(authorization)?.[1];
    return this.requireRole(bearer ?? parseCookies(cookie)[this.cookieName(request)] ?? '');
  }

  readonly viewers: RequestHandler = (request, _response, next) => {
    this.admit(request);
    next();
  };

  readonly editors: RequestHandler = (request, _response, next) => {
    if (this.admit(request) === 'edit') return next();
    throw new Refusal(403, 'read_only', 'This token only lets you view. Use the edit token to make changes.');
  };

  /** For what holds no data and needs no token. */
  readonly anyone: RequestHandler = (request, _response, next) => {
    this.checkHostAndOrigin(request);
    next();
  };

  /** Moves `?token=` into the cookie, and out of the address bar. */
  readonly signInByLink: RequestHandler = (request, response, next) => {
    const query = new URL(request.url, 'http://localhost').searchParams;
    const token = query.get('token');
    if (token === null) return next();
    // A `+` that was pasted into an address reads as a space.
    const pasted = token.replaceAll(' ', '+');
    this.signIn(this.roleOf(token) ? token : pasted, request, response);
    query.delete('token');
    response.redirect(303, query.size > 0 ? `./?${query}` : './');
  };

  /** Keeps a valid token in a cookie that scripts cannot read. */
  signIn(token: string, request: IncomingMessage, response: Response): void {
    this.requireRole(token);
    const { publicUrl } = this.options;
    response.cookie(this.cookieName(request), token, {
      httpOnly: true,
      // `strict` would withhold the cookie from the redirect when the link was followed from another site.
      sameSite: 'lax',
      secure: publicUrl?.protocol === 'https:',
      path: publicUrl?.pathname,
    });
  }

  private roleOf(token: string): Role | undefined {
    if (!this.editToken || matches(token, this.editToken)) return 'edit';
    return matches(token, this.options.viewToken) ? 'view' : undefined;
  }

  private requireRole(token: string): Role {
    const role = this.roleOf(token);
    if (role) return role;
    const remedy = 'Open the dashboard with ?token=TOKEN after its address, or send "Authorization: Bearer TOKEN".';
    throw new Refusal(401, 'token_needed', `${token ? 'This token is not valid' : 'A token is needed'}. ${remedy}`);
  }

  private checkHostAndOrigin({ headers: { host = '', origin } }: IncomingMessage): void {
    // Against DNS rebinding. Where a token is needed any name will do, since another site has none.
    if (!this.editToken && !isLoopback(URL.parse(`http://${host}`)?.hostname ?? '')) {
      const remedy = 'Open it as localhost, or start it with --host or --public-url.';
      throw new Refusal(403, 'host_refused', `The dashboard does not answer to this host name. ${remedy}`);
    }
    const own = [`http://${host}`, `https://${host}`, this.options.publicUrl?.origin];
    if (origin !== undefined && !own.includes(origin)) {
      const remedy = 'Behind a reverse proxy, give its address as --public-url.';
      throw new Refusal(403, 'origin_refused', `Pages of other sites may not use the dashboard. ${remedy}`);
    }
  }

  /** Browsers share cookies among ports, so two dashboards on one machine need two names. */
  private cookieName(request: IncomingMessage): string {
    return this.options.publicUrl ? 'sidestream' : `sidestream-${request.socket.localPort}`;
  }
}
