import com.fasterxml.jackson.core.*;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.util.List;
import org.apache.flink.api.common.eventtime.*;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.*;
import org.apache.flink.api.common.typeinfo.*;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.connector.kafka.source.reader.deserializer.KafkaRecordDeserializationSchema;
import org.apache.flink.core.memory.*;
import org.apache.flink.streaming.api.functions.*;
import org.apache.flink.types.*;
import org.apache.flink.util.*;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/**
 * FlinkWatches, with FlinkSplit's arguments and then EVENTS: the split and the eight watches of e2e/plant/plant.ts,
 * exactly once. Records are parsed once and split where they are read, so only a reading's fields are shuffled.
 */
public class FlinkWatches {
  static final List<String> GROUPS = List.of("freezer", "chiller", "pump");
  /** By group, and last for any other. NaN is not watched. */
  static final double[] THRESHOLD = {-15, 8, 80, 30}, COLDEST = {-28, 1, Double.NaN, Double.NaN}, HOTTEST = {Double.NaN, Double.NaN, 90, Double.NaN};
  static final long MINUTE = 60_000;

  enum Watch {
    TOO_WARM(45), TOO_COLD(10), OVERHEATING(2), HUMID(10), BATTERY(0), DOOR(30), SILENT(5), STUCK(60);

    final long holdMs;
    /** Where its episode's start, and whether that counts, lie in a key's state. */
    final int start = 2 * ordinal(), counts = start + 1;

    Watch(int minutes) { holdMs = minutes * MINUTE; }
  }

  /** Serializes itself, which spares Flink's reflection. The record's bytes are not sent on. */
  public static class Reading implements Value {
    final Tuple2<byte[], byte[]> record = new Tuple2<>();
    String device;
    int group;
    long time;
    double temperature, humidity, battery;
    boolean doorOpen;

    public void write(DataOutputView out) throws IOException {
      StringValue.writeString(device, out);
      out.writeByte(group);
      out.writeLong(time);
      out.writeDouble(temperature);
      out.writeDouble(humidity);
      out.writeDouble(battery);
      out.writeBoolean(doorOpen);
    }

    public void read(DataInputView in) throws IOException {
      device = StringValue.readString(in);
      group = in.readByte();
      time = in.readLong();
      temperature = in.readDouble();
      humidity = in.readDouble();
      battery = in.readDouble();
      doorOpen = in.readBoolean();
    }
  }

  /** Takes the fields that are needed from Jackson's tokens, into one object for all records. */
  static class Parse implements KafkaRecordDeserializationSchema<Reading> {
    static final JsonFactory JSON = JsonFactory.builder().enable(StreamReadFeature.USE_FAST_DOUBLE_PARSER)
        .disable(JsonFactory.Feature.CHARSET_DETECTION).build();
    transient Reading reading;

    public void deserialize(ConsumerRecord<byte[], byte[]> record, Collector<Reading> out) throws IOException {
      if (reading == null) reading = new Reading();
      reading.record.setFields(record.key(), record.value());
      try (JsonParser json = JSON.createParser(record.value())) {
        json.nextToken();
        for (String field; (field = json.nextFieldName()) != null; ) {
          json.nextToken();
          switch (field) {
            case "device" -> reading.device = json.getText();
            case "type" -> reading.group = Math.floorMod(GROUPS.indexOf(json.getText()), THRESHOLD.length);
            case "ts" -> reading.time = json.getLongValue();
            case "temperature" -> reading.temperature = json.getDoubleValue();
            case "humidity" -> reading.humidity = json.getDoubleValue();
            case "battery" -> reading.battery = json.getDoubleValue();
            case "doorOpen" -> reading.doorOpen = json.getBooleanValue();
            default -> json.skipChildren();
          }
        }
      }
      out.collect(reading);
    }

    public TypeInformation<Reading> getProducedType() { return TypeInformation.of(Reading.class); }
  }

  /** A partition's newest time. Records keep Kafka's timestamps, as Sidestream's do. */
  static class Clock implements WatermarkGenerator<Reading> {
    long newest = Long.MIN_VALUE;

    public void onEvent(Reading reading, long stamp, WatermarkOutput out) { newest = Math.max(newest, reading.time); }
    public void onPeriodicEmit(WatermarkOutput out) { out.emitWatermark(new Watermark(newest)); }
  }

  static final OutputTag<Tuple2<byte[], byte[]>> HIGH = new OutputTag<>("high", FlinkSplit.KEY_VALUE);

  static class Split extends ProcessFunction<Reading, Reading> {
    public void processElement(Reading reading, Context context, Collector<Reading> watches) {
      context.output(reading.temperature > THRESHOLD[reading.group] ? HIGH : FlinkSplit.LOW, reading.record);
      watches.collect(reading);
    }
  }

  /** A key has one array on the heap, which is changed in place, and one timer, which a reading never moves. */
  static class Watches extends KeyedProcessFunction<String, Reading, Tuple2<byte[], byte[]>> {
    static final int LAST_VALUE = 2 * Watch.values().length, GROUP = LAST_VALUE + 1, HAS_TIMER = GROUP + 1, SIZE = HAS_TIMER + 1;
    /** In place of a start. */
    static final long CLOSED = 0;
    static final ObjectMapper JSON = new ObjectMapper();

    transient ValueState<long[]> states;
    /** Of the call that is under way. */
    transient long[] state;
    transient String key;
    transient double value;
    transient Collector<Tuple2<byte[], byte[]>> events;

    public void open(OpenContext context) {
      states = getRuntimeContext().getState(new ValueStateDescriptor<>("episodes", PrimitiveArrayTypeInfo.LONG_PRIMITIVE_ARRAY_TYPE_INFO));
    }

    public void processElement(Reading reading, Context context, Collector<Tuple2<byte[], byte[]>> out) throws IOException {
      state = states.value();
      if (state == null) states.update(state = new long[SIZE]);
      key = reading.device;
      events = out;
      long time = reading.time;
      if (time < state[Watch.SILENT.start]) return;
      state[GROUP] = reading.group;

      double temperature = value = reading.temperature, threshold = THRESHOLD[reading.group];
      // The watermark is that of the slowest partition, so a gap may be over before its timer fires.
      judge(Watch.SILENT, time, false, true);
      state[Watch.SILENT.start] = time;
      if (state[HAS_TIMER] == 0) {
        state[HAS_TIMER] = 1;
        context.timerService().registerEventTimeTimer(time + Watch.SILENT.holdMs);
      }
      long bits = Double.doubleToRawLongBits(temperature);
      if (bits != state[LAST_VALUE]) close(Watch.STUCK, time);
      state[LAST_VALUE] = bits;
      judge(Watch.STUCK, time, true, false);
      if (!reading.doorOpen) judge(Watch.TOO_WARM, time, temperature > threshold, temperature <= threshold - 1);
      judge(Watch.TOO_COLD, time, temperature < COLDEST[reading.group], temperature >= COLDEST[reading.group]);
      judge(Watch.OVERHEATING, time, temperature > HOTTEST[reading.group], temperature <= HOTTEST[reading.group]);
      judge(Watch.DOOR, time, reading.doorOpen, !reading.doorOpen);
      value = reading.humidity;
      judge(Watch.HUMID, time, value > 85, value <= 85);
      value = reading.battery;
      judge(Watch.BATTERY, time, value < 15, value >= 17);
    }

    public void onTimer(long time, OnTimerContext context, Collector<Tuple2<byte[], byte[]>> out) throws IOException {
      state = states.value();
      long due = state[Watch.SILENT.start] + Watch.SILENT.holdMs;
      if (due > time) {
        context.timerService().registerEventTimeTimer(due);
        return;
      }
      state[HAS_TIMER] = 0;
      key = context.getCurrentKey();
      value = Double.longBitsToDouble(state[LAST_VALUE]);
      events = out;
      judge(Watch.SILENT, time, false, false);
    }

    void judge(Watch watch, long time, boolean enters, boolean leaves) throws IOException {
      if (state[watch.start] == CLOSED) {
        if (!enters) return;
        state[watch.start] = time;
      }
      if (state[watch.counts] == 0 && time - state[watch.start] >= watch.holdMs) {
        state[watch.counts] = 1;
        send("opened", watch, time);
      }
      if (leaves) close(watch, time);
    }

    void close(Watch watch, long time) throws IOException {
      if (state[watch.counts] == 1) send("closed", watch, time);
      state[watch.start] = CLOSED;
      state[watch.counts] = 0;
    }

    void send(String event, Watch watch, long time) throws IOException {
      int group = (int) state[GROUP];
      var json = JSON.createObjectNode().put("event", event).put("watch", watch.name().toLowerCase().replace('_', '-'))
          .put("severity", watch == Watch.OVERHEATING || watch == Watch.SILENT ? "critical" : "warning")
          .put("key", key).put("group", group < GROUPS.size() ? GROUPS.get(group) : null).put("value", value)
          .put("start", state[watch.start]).put("durationMs", time - state[watch.start]);
      events.collect(Tuple2.of(key.getBytes(), JSON.writeValueAsBytes(json)));
    }
  }

  public static void main(String[] args) throws Exception {
    var env = FlinkSplit.environment(args);
    var readings = env.fromSource(FlinkSplit.source(args, new Parse()), WatermarkStrategy.<Reading>forGenerator(context -> new Clock()), "in")
        .process(new Split());
    readings.getSideOutput(HIGH).sinkTo(FlinkSplit.sink(args[0], args[2], args[6]));
    readings.getSideOutput(FlinkSplit.LOW).sinkTo(FlinkSplit.sink(args[0], args[3], args[6]));
    readings.keyBy(reading -> reading.device, Types.STRING).process(new Watches(), FlinkSplit.KEY_VALUE)
        .sinkTo(FlinkSplit.sink(args[0], args[7], args[6]));
    env.execute();
  }
}
