import { join } from 'node:path';
import type { Page } from '@playwright/test';
import { expect, expectAccessible } from './screen.ts';

const SIZES = [
  { width: 390, height: 844 },
  { width: 1024, height: 768 },
  { width: 2560, height: 1440 },
  { width: 1440, height: 1000 },
];
/** Axe is slow, so it sees each theme at one width. */
const AUDITED = { dark: 390, light: 1440 };

/** Runs in the page: whatever scrolls sideways, is cut off without an ellipsis, or lies on something else. */
function layoutFaults(): string[] {
  const root = document.querySelector('dialog[open]') ?? document.documentElement;
  const elements = [root, ...root.querySelectorAll('*')].filter((element) =>
    element.checkVisibility({ visibilityProperty: true, opacityProperty: true }),
  );
  const nameOf = (element: Element) => `<${element.localName}> ${element.textContent.slice(0, 40)}`;
  const faults: string[] = [];

  for (const element of elements) {
    const { overflowX, textOverflow } = getComputedStyle(element);
    const hides = element === root || (overflowX !== 'visible' && textOverflow !== 'ellipsis');
    const isExempt = element.matches('input, svg, svg *, .unseen, .flow-in');
    if (hides && !isExempt && element.scrollWidth > element.clientWidth + 1)
      faults.push(`${nameOf(element)} is too wide`);
  }

  /** Of a line of text or a control, without its leading and without what its ancestors hide. */
  function seenPart(element: Element, { left, right, top, bottom, height }: DOMRect) {
    const box = { element, left, right, top: top + height / 6, bottom: bottom - height / 6 };
    for (let outer: Element | null = element; outer && outer !== root; outer = outer.parentElement) {
      if (getComputedStyle(outer).overflowX === 'visible') continue;
      const edge = outer.getBoundingClientRect();
      box.left = Math.max(box.left, edge.left);
      box.right = Math.min(box.right, edge.right);
      box.top = Math.max(box.top, edge.top);
      box.bottom = Math.min(box.bottom, edge.bottom);
    }
    return box;
  }
  // These float over other things on purpose.
  const floating = '.chart-layers, .menu-panel, .key-suggestions, .setup-actions, .unseen, option';
  const boxes = elements
    .filter((element) => !element.closest(floating))
    .flatMap((element) => {
      if (element.matches('.button, .field, .histogram-handle'))
        return seenPart(element, element.getBoundingClientRect());
      const texts = [...element.childNodes].filter((node) => node instanceof Text && node.data.trim());
      return texts.flatMap((text) => {
        const range = new Range();
        range.selectNode(text);
        return [...range.getClientRects()].map((line) => seenPart(element, line));
      });
    });
  boxes.forEach((a, index) => {
    for (const b of boxes.slice(index + 1)) {
      const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
      const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
      const isSameLayer = a.element.closest('.dock') === b.element.closest('.dock');
      if (across > 1 && down > 1 && isSameLayer && !a.element.contains(b.element))
        faults.push(`${nameOf(a.element)} overlaps ${nameOf(b.element)}`);
    }
  });
  return faults;
}

/** Calls `check` at each width, once the charts have taken their new size. */
export async function atEveryWidth(page: Page, check: (width: number) => Promise<void>): Promise<void> {
  for (const size of SIZES) {
    await page.setViewportSize(size);
    await page.waitForFunction(() =>
      [...document.querySelectorAll('.recharts-wrapper > svg')].every(
        (chart) => Math.abs(Number(chart.getAttribute('width')) - chart.parentElement!.clientWidth) <= 1,
      ),
    );
    await check(size.width);
  }
}

/** Checks what is on screen at every width and in both themes. If SCREENSHOTS names a folder, pictures go there. */
export async function expectTidy(page: Page, name: string): Promise<void> {
  const folder = process.env.SCREENSHOTS;
  await atEveryWidth(page, async (width) => {
    await expect.poll(() => page.evaluate(layoutFaults), { message: `${name} at ${width} pixels` }).toEqual([]);
    for (const colorScheme of ['dark', 'light'] as const) {
      const isAudited = AUDITED[colorScheme] === width;
      if (isAudited || folder) await page.emulateMedia({ colorScheme });
      if (folder)
        await page.screenshot({ path: join(folder, `${name}-${width}-${colorScheme}.png`), fullPage: width < 1000 });
      if (isAudited) await expectAccessible(page);
    }
  });
}
