import java.nio.charset.StandardCharsets;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.functions.ProcessFunction;
import org.apache.flink.util.Collector;

/** FlinkShapes, with FlinkSplit's arguments: writes CSV above 30 as SensorReading(id,time,temperature), and the rest as a tuple. */
public class FlinkShapes extends ProcessFunction<Tuple2<byte[], byte[]>, Tuple2<byte[], byte[]>> {
  public void processElement(Tuple2<byte[], byte[]> record, Context context, Collector<Tuple2<byte[], byte[]>> main) {
    String[] fields = new String(record.f1, StandardCharsets.UTF_8).split(",");
    long time = Long.parseLong(fields[1].trim());
    double temperature = Double.parseDouble(fields[2].trim());
    boolean isHigh = temperature > 30;
    record.f1 = ((isHigh ? "SensorReading(" : "(") + fields[0].trim() + "," + time + "," + temperature + ")").getBytes(StandardCharsets.UTF_8);
    if (isHigh) main.collect(record); else context.output(FlinkSplit.LOW, record);
  }

  public static void main(String[] args) throws Exception {
    FlinkSplit.run(args, new FlinkShapes());
  }
}
