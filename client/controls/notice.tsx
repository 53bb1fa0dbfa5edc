import './notice.css';
import type { ReactNode } from 'react';

export interface NoticeProps {
  tone: 'plain' | 'caution' | 'failure';
  title: string;
  /** What to do about it. */
  children: ReactNode;
  action?: { label: string; run(): void };
}

export function Notice({ tone, title, children, action }: NoticeProps) {
  return (
    <div className="notice" data-tone={tone}>
      <p>
        <b>{title}</b> {children}
      </p>
      {action && (
        <button type="button" className="button compact" onClick={action.run}>
          {action.label}
        </button>
      )}
    </div>
  );
}

/** Why something that the user asked for failed, if it did. */
export function Failure({ message }: { message: string | undefined }) {
  return (
    message && (
      <span className="failure" role="alert">
        {message}
      </span>
    )
  );
}
