# yaml-language-server: $schema=../pipeline.schema.json
name: stocks
brokers: [localhost:9092]
source: { generator: stocks, count: 100 } # {"name":"stock-0","price":0..99} and so on
read: { format: json, key: name, value: price }
rule: { threshold: 50, equal: high }
outputs:
  all: { takes: all, main: true, to: [{ kafka: STOCK }] }
  STOCK_LOW_PRICE: { takes: low, to: [{ file: result1, mode: overwrite }] } # the default mode is append
  STOCK_HIGH_PRICE: { takes: high, to: [{ file: result2, mode: overwrite }] }
