# yaml-language-server: $schema=../pipeline.schema.json
name: sensors
brokers: [localhost:9092]
source: { kafka: sensor } # or { file: PATH } or { generator: sensors }
read: { format: csv, key: 1, time: 2, value: 3, unit: °C }
rule: { threshold: 30 } # or threshold: [0, 30, 40] with bands: [frozen, low, high, critical]
outputs:
  high: { takes: high, main: true, shape: "SensorReading({key},{time},{value})", to: [console] }
  low: { takes: low, shape: "({key},{time},{value})", to: [console] }
