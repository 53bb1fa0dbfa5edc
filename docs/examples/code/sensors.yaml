# yaml-language-server: $schema=../../pipeline.schema.json
name: sensors-in-code
brokers: [localhost:9092]
source: { kafka: sensor }
read: { format: csv, key: 1, time: 2, value: 3, unit: °C }
rule: { threshold: 30 }
process: sensors.ts
outputs:
  high: { main: true, to: [console] }
  low: { to: [console] }
