import { expectTidy } from './layout.ts';
import { button, choose, downloaded, expect, expectCounts, panel, rowsOf, test, thresholdField } from './screen.ts';
import { drop, expectPlainWords, openWizard } from './wizard.ts';

const minute = (n) => new Date(Date.UTC(2024, 0, 1, 1, n)).toISOString();

/** Totals of 2 to 100 in each of two currencies, times 100 in the second, and one order that is an hour late. */
const ORDERS = [
  'id,time,currency,price,qty',
  ...Array.from({ length: 50 }, (_, n) => [
    `paris,${minute(n)},EUR,${n + 1},2`,
    `osaka,${minute(n)},<b>JPY,${(n + 1) * 100},2`,
  ]).flat(),
  `paris,${minute(-11)},EUR,1,2\n`,
].join('\n');

const field = (within, label) => within.getByLabel(label, { exact: true });
const share = (dialog) => panel(dialog, 'New rule').getByRole('status');

/** From the top, since fields that are scrolled under the dialog's title would count as overlapping it. */
async function expectTidyForm(page, name) {
  await page.getByRole('dialog').evaluate((dialog) => dialog.scrollTo(0, 0));
  await expectTidy(page, name);
}

async function addComputed(dialog, name, expression) {
  await button(dialog, 'Add a computed field').click();
  await expect(field(dialog, 'Field name').last()).toBeFocused();
  await field(dialog, 'Field name').last().fill(name);
  await field(dialog, 'Expression').last().fill(expression);
}

/** The form for the orders, with `total` as their value. */
async function openOrders(page, rig) {
  const dialog = await openWizard(page, rig);
  await drop(page, 'orders.csv', ORDERS);
  await expect(field(dialog, 'Value')).toBeVisible();
  await expect(field(dialog, 'Group')).toBeHidden();
  await dialog.getByText('Groups, computed fields and late readings').click();
  await addComputed(dialog, 'total', 'price * qty');
  await field(dialog, 'Value').selectOption('total · computed');
  await expect(rowsOf(dialog).nth(1).getByRole('cell').last()).toHaveText('200');
  return dialog;
}

test('a computed value, groups, late readings and a condition reach the topics', async ({ page, rig }) => {
  const dialog = await openOrders(page, rig);
  await field(dialog, 'Key').selectOption('id · paris');
  await field(dialog, 'Group').selectOption('currency · EUR');
  await expect(rowsOf(dialog).nth(1).getByRole('cell')).toContainText([/^osaka,/, 'osaka', '2024', '<b>JPY', '200']);
  await field(dialog, 'Late after').fill('30m');
  await thresholdField(dialog).fill('80');
  await expect(rowsOf(dialog).last()).toContainText(/late/i);

  await field(dialog, 'Group of the threshold').selectOption('<b>JPY');
  await expect(share(dialog)).toContainText('All of its 50 readings');
  await thresholdField(dialog).fill('9000');
  await expect(share(dialog)).toContainText('About 10% of its 50 readings');
  await button(dialog, 'All other groups 80').click();
  await expect(share(dialog)).toContainText('About 20% of their 50 readings');

  const name = rig.name('orders');
  await field(dialog, 'Name').fill(name);
  await field(dialog, 'Outputs').selectOption('Write to Kafka topics');
  await dialog.getByText('Write only some readings').click();
  await field(dialog, 'Condition for high').fill("curency != 'EUR'");
  await expect(field(dialog, 'Condition for high')).toHaveAccessibleDescription(/Did you mean currency\?/);
  await expect(button(dialog, 'Start pipeline')).toBeDisabled();
  const isUncovered = (message) => {
    const { left, bottom } = message.getBoundingClientRect();
    return document.elementFromPoint(left + 2, bottom - 2) === message;
  };
  await expect.poll(() => dialog.getByRole('alert').evaluate(isUncovered)).toBe(true);
  await expectTidyForm(page, 'condition');
  await field(dialog, 'Condition for high').fill("currency != 'EUR'");
  await expect(button(dialog, 'Start pipeline')).toHaveAccessibleDescription('High is above 80, except for 1 group');
  await button(dialog, 'Start pipeline').click();

  await expect(page).toHaveURL(new RegExp(`pipeline=${name}`));
  const high = await rig.judge.readAtLeast(`${name}-high`, 5);
  expect(high.map(({ value }) => value.split(',')[3])).toEqual(['4600', '4700', '4800', '4900', '5000']);
  expect(await rig.judge.readAtLeast(`${name}-low`, 85)).toHaveLength(85);
  expect(await rig.judge.readAtLeast(`${name}.rejected`, 1)).toHaveLength(1);
  await choose(page, 'Manage');
  expect(await downloaded(page, 'Download')).toEqual(
    expect.arrayContaining([
      '    total: price * qty',
      '  late: 30m',
      '    <b>JPY: 9000',
      "    where: currency != 'EUR'",
    ]),
  );
});

test('a mistake is shown under its expression, and loses nothing', async ({ page, rig }) => {
  const dialog = await openOrders(page, rig);
  await thresholdField(dialog).fill('90');
  await addComputed(dialog, 'twice', 'total * 2');
  const [total, twice] = await field(dialog, 'Expression').all();

  for (const [text, mistake] of [
    ['price * (', /character \d+/],
    ['price * qtty', /character 9.*Did you mean qty\?|Did you mean qty\?.*character 9/s],
    ['1'.repeat(2001), /at most 2,?000/],
  ]) {
    await total.fill(text);
    await expect(total).toHaveAccessibleDescription(mistake);
    await expect(share(dialog)).toContainText('The sample has no reading');
    await expect(total).toHaveValue(text);
    await expect(total).toBeFocused();
    await expect(twice).toHaveAttribute('aria-invalid', 'false');
    await expect(button(dialog, 'Start pipeline')).toBeDisabled();
    await expectPlainWords(page, rig);
    if (text.endsWith('qtty')) await expectTidyForm(page, 'expression-mistake');
  }
  await total.clear();
  await total.pressSequentially('price * qty');
  await expect(thresholdField(dialog)).toHaveValue('90');

  const name = field(dialog, 'Field name').first();
  await button(dialog, 'Remove twice').click();
  await name.fill('1st');
  await name.press('Enter');
  await expect(name).toHaveAccessibleDescription(/begin with a letter/);
  await expect(button(dialog, 'Start pipeline')).toBeDisabled();
  await name.fill('constructor');
  await name.press('Enter');
  await expect(panel(dialog, 'New rule')).toContainText('when constructor is above');

  const late = field(dialog, 'Late after');
  await late.fill('5');
  await late.press('Enter');
  await expect(late).toHaveAccessibleDescription(/a number and a unit/);
  await expect(button(dialog, 'Start pipeline')).toBeDisabled();
  await late.clear();
  await late.press('Enter');
  await button(dialog, 'Start pipeline').click();
  await expectCounts(page, { high: 55, low: 46 });
});

test('a computed field can be the group, and one that the sample never shows gets a warning', async ({ page, rig }) => {
  const dialog = await openOrders(page, rig);
  await addComputed(dialog, 'size', "price > 50 ? 'large' : 'small'");
  await field(dialog, 'Group').selectOption('size · computed');
  await expect(rowsOf(dialog).first()).toContainText('small');

  await field(dialog, 'Group of the threshold').selectOption('a group called…');
  await page.keyboard.type('huge\n');
  await expect(share(dialog)).toHaveText('The sample has no such reading');
  await thresholdField(dialog).fill('7');
  const warning = dialog.locator('.notice', { hasText: 'huge' });
  await expect(warning).toBeVisible();
  await expect(button(dialog, 'Start pipeline')).toBeEnabled();
  await expectPlainWords(page, rig);
  await expectTidyForm(page, 'group-warning');

  await field(dialog, 'Group').selectOption('None');
  await expect(warning).toBeHidden();
  await field(dialog, 'Group').selectOption('size · computed');
  await button(dialog, 'Remove the threshold of huge').click();
  await expect(warning).toBeHidden();
  await button(dialog, 'Remove size').click();
  await expect(field(dialog, 'Group of the threshold')).toBeHidden();
  await expect(button(dialog, 'Start pipeline')).toBeEnabled();
});
