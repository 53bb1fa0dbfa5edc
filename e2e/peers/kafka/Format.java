import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.*;
import java.time.Instant;
import java.util.*;

/** The ways in which Load writes a reading and Audit reads it back. The binary ones follow the files in ../schemas. */
enum Format {
  CSV, JSON, AVRO, PROTOBUF,
  /** About 1 kB of JSON, with the reading at its end. */
  NESTED,
  /** InfluxDB line protocol with the content of JSON, and times in nanoseconds. */
  INFLUX,
  /** CSV with every cell in quotes, and one that needs them. */
  QUOTED,
  /** CSV with ISO 8601 times. */
  ISO,
  /** CSV whose values are not rounded, and so all differ. */
  DISTINCT,
  /** CSV in which about half the records have no number. */
  SPOILED,
  /** JSON that Plant writes. */
  PLANT,
  /** Only read: SensorReading(id,time,temperature) or (id,time,temperature). */
  SHAPED;

  /** The temperature is NaN where the record has none. */
  record Reading(String id, long time, double temperature) {}

  static final String NO_NUMBER = "broken";
  /** Confluent's framing: a zero and the schema's id, and for Protobuf a zero for the schema's first message. */
  static final byte[] AVRO_FRAME = {0, 0, 0, 0, 1}, PROTOBUF_FRAME = {0, 0, 0, 0, 2, 0};
  static final byte ID_TAG = 1 << 3 | 2, TIME_TAG = 2 << 3, TEMPERATURE_TAG = 3 << 3 | 1;

  static Format named(String name) { return valueOf(name.toUpperCase(Locale.ROOT)); }

  byte[] write(Reading reading, Random random) {
    if (this != AVRO && this != PROTOBUF) return text(reading.id, reading.time, reading.temperature, random).getBytes(UTF_8);
    byte[] id = reading.id.getBytes(UTF_8);
    ByteBuffer out = ByteBuffer.allocate(64).order(ByteOrder.LITTLE_ENDIAN);
    if (this == AVRO) {
      // Avro's zigzag encoding doubles a positive number.
      putVarint(out.put(AVRO_FRAME), id.length * 2L).put(id);
      putVarint(out, reading.time * 2);
    } else {
      putVarint(out.put(PROTOBUF_FRAME).put(ID_TAG), id.length).put(id);
      putVarint(out.put(TIME_TAG), reading.time).put(TEMPERATURE_TAG);
    }
    return Arrays.copyOf(out.array(), out.putDouble(reading.temperature).position());
  }

  private String text(String id, long time, double temperature, Random random) {
    return switch (this) {
      case CSV, DISTINCT -> id + "," + time + "," + temperature;
      case JSON -> "{\"id\":\"" + id + "\",\"timestamp\":" + time + ",\"temperature\":" + temperature
          + ",\"site\":\"plant-" + random.nextInt(9) + "\",\"battery\":" + random.nextInt(100) + "}";
      case NESTED -> "{\"device\":{\"parts\":" + parts(random) + "},\"reading\":{\"id\":\"" + id + "\",\"timestamp\":" + time
          + ",\"temperature\":" + temperature + "}}";
      case INFLUX -> "reading,id=" + id + ",site=plant-" + random.nextInt(9) + " temperature=" + temperature
          + ",battery=" + random.nextInt(100) + "i " + time + "000000\n";
      case QUOTED -> "\"" + id + "\",\"" + time + "\",\"" + temperature + "\",\"Hall " + random.nextInt(9) + ", \"\"north\"\"\"";
      case ISO -> id + "," + Instant.ofEpochMilli(time) + "," + temperature;
      case SPOILED -> id + "," + time + "," + (random.nextBoolean() ? NO_NUMBER : temperature);
      default -> throw new IllegalArgumentException(this + " is not written as text");
    };
  }

  private static String parts(Random random) {
    var parts = new StringJoiner(",", "[", "]");
    for (int part = 0; part < 8; part++) {
      parts.add("{\"serial\":\"" + Long.toHexString(random.nextLong()) + "\",\"tags\":[\"indoor\",\"line-" + part
          + "\"],\"state\":{\"ok\":true,\"load\":" + random.nextInt(1000) / 10.0 + ",\"note\":\"said \\\"fine\\\"\"}}");
    }
    return parts.toString();
  }

  Reading read(byte[] bytes) {
    if (this == AVRO || this == PROTOBUF) return readBinary(ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN));
    String text = new String(bytes, UTF_8);
    if (this == INFLUX) {
      String[] parts = text.strip().split("[,= ]");
      return new Reading(parts[2], Long.parseLong(parts[9]) / 1_000_000, Double.parseDouble(parts[6]));
    }
    if (this == PLANT) {
      String[] members = text.split(",");
      return new Reading(afterColon(members[1]).replace("\"", ""), Long.parseLong(afterColon(members[3])), Double.parseDouble(afterColon(members[4])));
    }
    String[] fields = (switch (this) {
      case NESTED -> text.substring(text.lastIndexOf('{'), text.indexOf('}', text.lastIndexOf('{')));
      case QUOTED -> text.replace("\"", "");
      case SHAPED -> text.substring(text.indexOf('(') + 1, text.lastIndexOf(')'));
      default -> text;
    }).split(",");
    long time = this == ISO ? Instant.parse(fields[1]).toEpochMilli() : Long.parseLong(afterColon(fields[1]));
    return new Reading(fields[0], time, fields[2].equals(NO_NUMBER) ? Double.NaN : Double.parseDouble(afterColon(fields[2])));
  }

  private Reading readBinary(ByteBuffer in) {
    int tagBytes = this == PROTOBUF ? 1 : 0, zigzag = this == AVRO ? 2 : 1;
    in.position((this == AVRO ? AVRO_FRAME : PROTOBUF_FRAME).length + tagBytes);
    byte[] id = new byte[(int) getVarint(in) / zigzag];
    in.get(id);
    long time = getVarint(in.position(in.position() + tagBytes)) / zigzag;
    return new Reading(new String(id, UTF_8), time, in.getDouble(in.position() + tagBytes));
  }

  /** The value of a JSON member, or all of a CSV cell. */
  private static String afterColon(String field) { return field.substring(field.indexOf(':') + 1); }

  private static ByteBuffer putVarint(ByteBuffer out, long value) {
    for (; value > 0x7f; value >>>= 7) out.put((byte) (value | 0x80));
    return out.put((byte) value);
  }

  private static long getVarint(ByteBuffer in) {
    long value = 0;
    for (int shift = 0; ; shift += 7) {
      byte next = in.get();
      value |= (long) (next & 0x7f) << shift;
      if (next >= 0) return value;
    }
  }
}
