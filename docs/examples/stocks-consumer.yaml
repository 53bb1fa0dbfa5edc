# yaml-language-server: $schema=../pipeline.schema.json
name: stocks-consumer
brokers: [localhost:9092]
source: { kafka: STOCK }
read: { format: json, key: name, value: price }
outputs:
  stocks: { takes: all, main: true, to: [console] }
