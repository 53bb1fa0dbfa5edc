import com.google.protobuf.CodedInputStream;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.functions.ProcessFunction;
import org.apache.flink.util.Collector;

/**
 * FlinkProtobuf, with FlinkSplit's arguments: splits Confluent-framed messages of ../schemas/reading.proto.
 * It reads fields as generated code does, which is much faster than a DynamicMessage and needs no protoc.
 */
public class FlinkProtobuf extends ProcessFunction<Tuple2<byte[], byte[]>, Tuple2<byte[], byte[]>> {
  static final int FRAME_BYTES = 6;
  static final int ID_TAG = 1 << 3 | 2, TIME_TAG = 2 << 3, TEMPERATURE_TAG = 3 << 3 | 1;

  public void processElement(Tuple2<byte[], byte[]> record, Context context, Collector<Tuple2<byte[], byte[]>> main) throws Exception {
    var in = CodedInputStream.newInstance(record.f1, FRAME_BYTES, record.f1.length - FRAME_BYTES);
    double temperature = 0;
    for (int tag; (tag = in.readTag()) != 0; ) {
      switch (tag) {
        case ID_TAG -> in.readStringRequireUtf8();
        case TIME_TAG -> in.readInt64();
        case TEMPERATURE_TAG -> temperature = in.readDouble();
        default -> in.skipField(tag);
      }
    }
    if (temperature > 30) main.collect(record); else context.output(FlinkSplit.LOW, record);
  }

  public static void main(String[] args) throws Exception {
    FlinkSplit.run(args, new FlinkProtobuf());
  }
}
