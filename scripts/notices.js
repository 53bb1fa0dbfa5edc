import { readFileSync } from 'node:fs';
import { licensePlugin } from 'rolldown-license-plugin';

const HEADING = 'The files in and under this folder contain code or fonts of these packages.\n';
const RULE = `\n${'-'.repeat(80)}\n`;
/** Those that ask for no more than a notice. Any other fails the build. */
const PERMISSIVE = /^(MIT|ISC|BSD-[23]-Clause|0BSD|Apache-2\.0|OFL-1\.1)$/;

/** A package that has no licence file has the text at the end of its README. */
function textInReadme(name) {
  const readme = readFileSync(new URL(`../node_modules/${name}/README.md`, import.meta.url), 'utf8');
  const [text] = /^Copyright .*/ms.exec(readme) ?? [];
  if (!text) throw new Error(`${name} is bundled, but has no licence text to pass on.`);
  return text;
}

const noticeOf = ({ name, version, license, licenseText }) =>
  `${name} ${version} (${license})\n\n${(licenseText || textInReadme(name)).trim()}\n`;

/** A plugin for Rolldown and Vite, which writes the licences of all that a bundle contains into its `folder`. */
export const notices = (folder = '') =>
  licensePlugin({
    allow: ({ license }) => license.split(' AND ').every((each) => PERMISSIVE.test(each)),
    failOnViolation: true,
    failOnUnlicensed: true,
    done(packages, build) {
      const source = [HEADING, ...packages.map(noticeOf)].join(RULE);
      build.emitFile({ type: 'asset', fileName: `${folder}THIRD-PARTY-NOTICES.txt`, source });
    },
  });
