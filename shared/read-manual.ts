import { flagOf, SETTING_ENTRIES, type Setting, type SettingName } from './read-settings.ts';

const either = new Intl.ListFormat('en-GB', { type: 'disjunction' });

function meaningOf(name: SettingName, { kind, choices = {}, about, aboutFlag }: Setting): string {
  if (kind === 'choice') return `${about}: ${either.format(Object.keys(choices).map((choice) => `\`${choice}\``))}`;
  if (kind === 'boolean') return `${about} (\`${flagOf(name)}\`, \`${flagOf(`no-${name}`)}\`)`;
  return aboutFlag ? `${about}. ${aboutFlag}` : about;
}

/** The table of settings in docs/reading.md. */
export function settingsTable(): string {
  const rows = SETTING_ENTRIES.map(
    ([name, setting]) => `| \`${name}\` | ${meaningOf(name, setting)} | ${setting.leftOut} |\n`,
  );
  return `| Setting | Meaning | When left out |\n|---|---|---|\n${rows.join('')}`;
}
