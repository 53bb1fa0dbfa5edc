# yaml-language-server: $schema=../../pipeline.schema.json
name: stocks-in-code
brokers: [localhost:9092]
source: { generator: stocks, count: 100 }
read: { format: json, key: name, value: price }
rule: { threshold: 50, equal: high }
process: stocks.ts
outputs:
  all: { main: true, to: [{ kafka: STOCK }] }
  STOCK_LOW_PRICE: { to: [{ file: result1, mode: overwrite }] }
  STOCK_HIGH_PRICE: { to: [{ file: result2, mode: overwrite }] }
