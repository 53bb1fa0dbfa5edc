import './sign-in.css';
import { type FormEvent, useEffect, useId, useRef, useState } from 'react';
import { Refusal, send } from '../connection/http.ts';
import { Failure } from '../controls/notice.tsx';
import { useAction } from '../hooks/use-action.ts';

const CHECK_INTERVAL_MS = 2000;
const NOT_VALID = 'This token is not valid.';

const isUnauthorized = (error: unknown) => error instanceof Refusal && error.status === 401;

/** For a page that is cut off. A refused WebSocket tells a script no reason, so this asks over HTTP. */
export function SignIn() {
  const [isNeeded, setNeeded] = useState(false);
  useEffect(() => {
    const asking = new AbortController();
    let timer: number | undefined;
    const check = async () => {
      await send('sign-in', asking).then(
        () => setNeeded(false),
        (error) => isUnauthorized(error) && setNeeded(true),
      );
      if (!asking.signal.aborted) timer = window.setTimeout(check, CHECK_INTERVAL_MS);
    };
    void check();
    return () => {
      asking.abort();
      clearTimeout(timer);
    };
  }, []);
  return isNeeded && <TokenForm />;
}

/** It covers the page instead of replacing it, so that a draft outlasts it. */
function TokenForm() {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const [token, setToken] = useState('');
  const [isAccepted, setAccepted] = useState(false);
  const [isLinkRefused, setLinkRefused] = useState(() => new URLSearchParams(location.search).has('token'));
  const { error, run } = useAction();

  useEffect(() => {
    dialog.current?.showModal();
    // Or a reload would try the refused token again.
    const url = new URL(location.href);
    url.searchParams.delete('token');
    history.replaceState(null, '', url);
  }, []);

  const submit = (event: FormEvent) => {
    event.preventDefault();
    setLinkRefused(false);
    run(async () => {
      await send('sign-in', { body: { token: token.trim() } }).catch((cause) => {
        throw isUnauthorized(cause) ? new Error(NOT_VALID) : cause;
      });
      setAccepted(true);
    });
  };

  return (
    <dialog ref={dialog} className="sign-in" aria-labelledby={titleId} closedby="none">
      <form className="card stack" onSubmit={submit}>
        <h2 id={titleId}>Sidestream needs a token</h2>
        <p className="muted">
          Ask whoever runs it for the edit token or the view token. If none was set, Sidestream makes a new one at each
          start, and prints it in the dashboard's address.
        </p>
        <div className="row">
          <input
            className="field"
            type="password"
            aria-label="Token"
            placeholder="Token"
            autoComplete="current-password"
            required
            value={token}
            onChange={(event) => setToken(event.target.value)}
          />
          <button type="submit" className="button primary">
            {isAccepted ? 'Connecting…' : 'Sign in'}
          </button>
        </div>
        <p>
          <Failure message={isLinkRefused ? NOT_VALID : error} />
        </p>
      </form>
    </dialog>
  );
}
