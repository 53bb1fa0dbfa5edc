import { javaDouble, outputTag, type ProcessFunction } from 'sidestream';

interface SensorReading {
  id: string;
  timestamp: bigint;
  temperature: number;
}

// The formats print what Scala prints for a case class and for a tuple.
const high = outputTag<SensorReading>(
  'high',
  ({ id, timestamp, temperature }) => `SensorReading(${id},${timestamp},${javaDouble(temperature)})`,
);
const low = outputTag<[string, bigint, number]>(
  'low',
  ([id, timestamp, temperature]) => `(${id},${timestamp},${javaDouble(temperature)})`,
);

const splitByTemperature: ProcessFunction = ({ key: id, timeText, value: temperature }, context) => {
  const timestamp = BigInt(timeText);
  if (temperature > context.threshold) context.output(high, { id, timestamp, temperature });
  else context.output(low, [id, timestamp, temperature]);
};

export default splitByTemperature;
