# yaml-language-server: $schema=../pipeline.schema.json
# Fill its topic with: sidestream feed plant --brokers localhost:9092 --topic plant
name: plant
brokers: [localhost:9092]
source: { kafka: plant }
read: { format: json, key: device, time: ts, value: temperature, group: type, unit: °C }
rule:
  threshold: 30
  groups: { freezer: -15, chiller: 8, pump: 80 }
  watch:
    - { name: too-warm, band: high, hold: 45m, deadband: 1, unless: doorOpen }
    - { name: too-cold, below: { freezer: -28, chiller: 1 }, hold: 10m }
    - { name: overheating, above: { pump: 90 }, hold: 2m, severity: critical }
    - { name: humid, value: humidity, above: 85, hold: 10m }
    - { name: battery, value: battery, below: 15, deadband: 2 }
    - { name: door, when: doorOpen, hold: 30m }
    - { name: silent, silent: 5m, severity: critical }
    - { name: stuck, stuck: 1h }
outputs:
  high: { takes: high, main: true, to: [{ kafka: plant-high }] }
  low: { takes: low, to: [{ kafka: plant-low }] }
  events: { takes: episodes, to: [{ kafka: plant-events }] }
