# yaml-language-server: $schema=../pipeline.schema.json
name: trades
brokers: [localhost:9092]
source: { kafka: trades } # {"symbol":"ACME","ts":1700000000000,"price":101.5,"qty":20,"currency":"EUR"}
read:
  key: symbol
  time: ts
  compute:
    move: "abs(100 * (price / (previous(price) || price) - 1))"
    total: "price * qty"
  value: move
  late: 5m
rule: { threshold: 5, bands: [steady, moved] }
outputs:
  all: { takes: [steady, moved], main: true, to: [{ kafka: trades-all }] }
  moved: { takes: moved, to: [{ kafka: trades-moved }] }
  large: { takes: [steady, moved], where: "currency == 'EUR' && total > 100000", to: [{ kafka: trades-large }] }
  late: { takes: rejected, where: "reason == 'late'", to: [{ kafka: trades-late }] }
