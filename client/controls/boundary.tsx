import { Component, type ReactNode } from 'react';
import { Button } from './buttons.tsx';

/** Keeps a fault in one part of the screen from taking the others with it. */
export class Boundary extends Component<{ name: string; children: ReactNode }, { error: Error | null }> {
  override state: { error: Error | null } = { error: null };

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  override render() {
    if (!this.state.error) return this.props.children;
    return (
      <div className="card row" role="alert">
        <b className="failure">{this.props.name} could not be shown.</b>
        <span className="muted">Routing is not affected. {this.state.error.message}</span>
        <Button onClick={() => this.setState({ error: null })}>Try again</Button>
      </div>
    );
  }
}
