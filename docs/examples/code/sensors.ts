import { javaDouble, outputTag, type ProcessFunction } from 'sidestream';

interface SensorReading {
  id: string;
  /** As in the source, since a JavaScript number cannot hold every Java long. */
  timestamp: string;
  temperature: number;
}

// The formats print what Scala prints for a case class and for a tuple.
const high = outputTag<SensorReading>(
  'high',
  ({ id, timestamp, temperature }) => `SensorReading(${id},${timestamp},${javaDouble(temperature)})`,
);
const low = outputTag<[string, string, number]>(
  'low',
  ([id, timestamp, temperature]) => `(${id},${timestamp},${javaDouble(temperature)})`,
);

const splitByTemperature: ProcessFunction = ({ key: id, timeText: timestamp, value: temperature }, context) => {
  if (temperature > context.threshold) context.output(high, { id, timestamp, temperature });
  else context.output(low, [id, timestamp, temperature]);
};

export default splitByTemperature;
