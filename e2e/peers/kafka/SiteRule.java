import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.*;

/**
 * The rule of the benchmark's scenario "fields", for Audit: plant-N splits at 82 + N degrees Fahrenheit. The value is
 * the reading's temperature, or its mean with the sensor's previous one. That may lie in the other topic, so sides are
 * judged only when all have been read.
 */
class SiteRule {
  private static final String SITE = "plant-", SENSOR = "sensor_";

  private final boolean usesPrevious;
  private final double[] temperatures;
  private final int[] sensors;
  private final byte[] sites;
  private final BitSet highs = new BitSet();

  SiteRule(int count, boolean usesPrevious) {
    this.usesPrevious = usesPrevious;
    temperatures = new double[count];
    sensors = new int[count];
    sites = new byte[count];
  }

  void add(int index, Format.Reading reading, byte[] json, boolean isHigh) {
    String text = new String(json, UTF_8);
    temperatures[index] = reading.temperature();
    sensors[index] = Integer.parseInt(text, text.indexOf(SENSOR) + SENSOR.length(), text.indexOf("\","), 10);
    sites[index] = (byte) (text.charAt(text.indexOf(SITE) + SITE.length()) - '0');
    highs.set(index, isHigh);
  }

  long wrongSides(BitSet seen) {
    Map<Integer, Double> lastOfSensor = new HashMap<>();
    long wrong = 0;
    for (int index = seen.nextSetBit(0); index >= 0; index = seen.nextSetBit(index + 1)) {
      double temperature = temperatures[index];
      double previous = Objects.requireNonNullElse(lastOfSensor.put(sensors[index], temperature), temperature);
      double value = usesPrevious ? (temperature + previous) * 0.9 + 32 : temperature * 1.8 + 32;
      if (value > 82 + sites[index] != highs.get(index)) wrong++;
    }
    return wrong;
  }
}
