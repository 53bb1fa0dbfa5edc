import type { Mistake, SettingPath } from '../../base/errors.ts';
import { formsAt } from './json-schema.ts';

/** `${NAME}` or `${NAME:-default}`; with a second dollar sign in front it is plain text. */
const REFERENCE = /\$(\$?)\{([A-Za-z_]\w*)(?::-([^}\n]*))?\}/g;
/** Characters for private use, which mean nothing to YAML. */
const MARKER = /\uE000(\d+)\uE001/g;
const DECIMAL = /^\s*[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?\s*$/i;

/** Variables hold only text, so the schema says what a setting wants it to be. */
function typed(text: string, path: SettingPath): unknown {
  const types = formsAt(path).map((form) => form.type);
  if ((types.includes('number') || types.includes('integer')) && DECIMAL.test(text)) return Number(text);
  if (types.includes('boolean') && (text === 'true' || text === 'false')) return text === 'true';
  if (types.includes('array') && !types.includes('string')) {
    return text.split(',').map((item, index) => typed(item.trim(), [...path, index]));
  }
  return text;
}

/**
 * The references to environment variables in one file. They are hidden while it is parsed, so that they need no quotes
 * inside `{ }` or `[ ]`, and filled in afterwards, so that what a variable holds is never read as YAML.
 */
export class Variables {
  readonly mistakes: Mistake[] = [];
  private readonly references: { written: string; escaped: boolean; name: string; fallback?: string }[] = [];

  hide(yaml: string): string {
    return yaml.replace(REFERENCE, (written, dollar, name, fallback) => {
      const count = this.references.push({ written, escaped: dollar !== '', name, fallback });
      return `\uE000${count - 1}\uE001`;
    });
  }

  /** Puts references back as they were written. */
  private reveal(text: string): string {
    return text.replace(MARKER, (marker, index) => this.references[index]?.written ?? marker);
  }

  fill(value: unknown, path: SettingPath = []): unknown {
    if (typeof value === 'string') {
      const text = this.fillText(value, path);
      return text === value ? text : typed(text, path);
    }
    if (Array.isArray(value)) {
      return value.flatMap((item, index) => {
        const filled = this.fill(item, [...path, index]);
        // One variable may hold several brokers, also where it stands in a list.
        return path[0] === 'brokers' && filled !== item && typeof filled === 'string' ? typed(filled, path) : [filled];
      });
    }
    if (typeof value !== 'object' || value === null) return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [this.reveal(key), this.fill(item, [...path, this.reveal(key)])]),
    );
  }

  private fillText(text: string, path: SettingPath): string {
    return text.replace(MARKER, (marker, index) => {
      const reference = this.references[index];
      if (!reference) return marker;
      const { written, escaped, name, fallback } = reference;
      if (escaped) return written.slice(1);
      const value = fallback === undefined ? process.env[name] : process.env[name] || fallback;
      if (typeof value === 'string') return value;
      const message = `The environment variable ${name} is not set. Set it, or write $${written} to mean that text itself`;
      this.mistakes.push({ path, message });
      return '';
    });
  }
}
