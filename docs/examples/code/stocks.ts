import { outputTag, type ProcessFunction } from 'sidestream';

interface Stock {
  name: string;
  price: number;
}

const lowPrice = outputTag<Stock>('STOCK_LOW_PRICE');
const highPrice = outputTag<Stock>('STOCK_HIGH_PRICE');

const splitByPrice: ProcessFunction<Stock> = ({ key: name, value: price }, context) => {
  const stock = { name, price };
  context.emit(stock);
  context.output(context.band === 'low' ? lowPrice : highPrice, stock);
};

export default splitByPrice;
