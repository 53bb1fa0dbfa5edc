import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.*;

/**
 * Load's format "plant": 300 freezers, chillers and pumps that report in turn, with the fields of e2e/plant/plant.py.
 * Doors and defrosting warm them harmlessly, and each has a fault from time to time.
 */
class Plant {
  /** From one reading to the next, so that a device reports every 45 s. */
  static final int STEP_MS = 150;
  private static final long HOUR_MS = 3_600_000;
  private static final int DEVICES = 300, DEFROST_EVERY = 640, DEFROST_READINGS = 33;
  private static final String[] SITES = {"leeds", "bristol", "glasgow", "derby", "cardiff"};

  private enum Fault { NONE, WARM, COLD, HUMID, BATTERY, DOOR, SILENT, STUCK }

  private record Kind(String prefix, String type, double usual, double noise, double threshold) {}

  private static final Kind FREEZER = new Kind("fz", "freezer", -20, 0.25, -15),
      CHILLER = new Kind("ch", "chiller", 4.5, 0.25, 8), PUMP = new Kind("pump", "pump", 58, 1.2, 80);

  private static class Device {
    Kind kind;
    String name, site;
    int readings, doorReadings;
    double warmth;
    Fault fault = Fault.NONE;
    long changesAt;
  }

  private final Random random;
  private final long stepMs, faultMs, healthyMs;
  private final Device[] devices = new Device[DEVICES];
  private long time = Load.FIRST_TIME;
  private int turn;

  /** At a given rate, the readings' time passes as real time does, and faults are short and frequent. */
  static Plant at(double rate, Random random) {
    return rate > 0 ? new Plant(random, Math.round(1000 / rate), 8000, 10_000) : new Plant(random, STEP_MS, 2 * HOUR_MS, 120 * HOUR_MS);
  }

  /** A fault lasts from faultMs to twice that, and the next comes within healthyMs. */
  private Plant(Random random, long stepMs, long faultMs, long healthyMs) {
    this.random = random;
    this.stepMs = stepMs;
    this.faultMs = faultMs;
    this.healthyMs = healthyMs;
    for (int n = 0; n < DEVICES; n++) {
      Device device = devices[n] = new Device();
      device.kind = n % 5 < 3 ? FREEZER : n % 5 == 3 ? CHILLER : PUMP;
      device.name = String.format("%s-%03d", device.kind.prefix, n + 1);
      device.site = SITES[random.nextInt(SITES.length)];
      device.readings = random.nextInt(DEFROST_EVERY);
      device.changesAt = time + random.nextLong(healthyMs);
    }
  }

  /** Where the plant's rule splits a device's readings. */
  static double thresholdOf(String name) {
    return (name.startsWith(FREEZER.prefix) ? FREEZER : name.startsWith(CHILLER.prefix) ? CHILLER : PUMP).threshold;
  }

  /** The next record's key and value. */
  Map.Entry<String, byte[]> next() {
    Device device = nextToReport();
    Kind kind = device.kind;
    Fault fault = device.fault;
    if (kind != PUMP && --device.doorReadings < 0 && random.nextInt(400) == 0) device.doorReadings = 2 + random.nextInt(8);
    boolean isOpen = device.doorReadings > 0 || fault == Fault.DOOR;
    boolean defrosts = kind == FREEZER && ++device.readings % DEFROST_EVERY < DEFROST_READINGS;
    double extra = fault == Fault.WARM ? (kind == PUMP ? 40 : 15) : fault == Fault.COLD ? -12 : isOpen || defrosts ? (kind == FREEZER ? 9 : 5) : 0;
    device.warmth += (extra - device.warmth) * 0.3;
    double temperature = fault == Fault.STUCK ? kind.usual : kind.usual + device.warmth + random.nextGaussian() * kind.noise;
    long humidity = Math.round((fault == Fault.HUMID ? 93 : 45) + random.nextGaussian() * 3);
    int battery = fault == Fault.BATTERY ? 12 + random.nextInt(5) : 80;
    String json = "{\"site\":\"" + device.site + "\",\"device\":\"" + device.name + "\",\"type\":\"" + kind.type + "\",\"ts\":" + time
        + ",\"temperature\":" + Math.round(temperature * 10) / 10.0 + ",\"humidity\":" + humidity + ",\"battery\":" + battery
        + ",\"doorOpen\":" + isOpen + "}";
    time += stepMs;
    return Map.entry(device.name, json.getBytes(UTF_8));
  }

  private Device nextToReport() {
    while (true) {
      Device device = devices[turn = (turn + 1) % DEVICES];
      if (time >= device.changesAt) {
        boolean recovers = device.fault != Fault.NONE;
        device.fault = recovers ? Fault.NONE : Fault.values()[random.nextInt(1, Fault.values().length)];
        device.changesAt = time + (recovers ? random.nextLong(healthyMs) : faultMs + random.nextLong(faultMs));
      }
      if (device.fault != Fault.SILENT) return device;
    }
  }
}
