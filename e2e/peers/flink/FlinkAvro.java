import java.io.File;
import org.apache.avro.Schema;
import org.apache.avro.generic.*;
import org.apache.avro.io.*;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.functions.ProcessFunction;
import org.apache.flink.util.Collector;

/** FlinkAvro, with FlinkSplit's arguments and then SCHEMA_FILE: splits Confluent-framed Avro, with Avro's fast reader and reused objects. */
public class FlinkAvro extends ProcessFunction<Tuple2<byte[], byte[]>, Tuple2<byte[], byte[]>> {
  static final int FRAME_BYTES = 5;
  final Schema schema;
  final int temperatureField;
  transient DatumReader<GenericRecord> reader;
  transient BinaryDecoder decoder;
  transient GenericRecord reading;

  FlinkAvro(Schema schema) {
    this.schema = schema;
    temperatureField = schema.getField("temperature").pos();
  }

  public void open(OpenContext context) {
    reader = new GenericDatumReader<>(schema, schema, new GenericData().setFastReaderEnabled(true));
  }

  public void processElement(Tuple2<byte[], byte[]> record, Context context, Collector<Tuple2<byte[], byte[]>> main) throws Exception {
    decoder = DecoderFactory.get().binaryDecoder(record.f1, FRAME_BYTES, record.f1.length - FRAME_BYTES, decoder);
    reading = reader.read(reading, decoder);
    if ((double) reading.get(temperatureField) > 30) main.collect(record); else context.output(FlinkSplit.LOW, record);
  }

  public static void main(String[] args) throws Exception {
    FlinkSplit.run(args, new FlinkAvro(new Schema.Parser().parse(new File(args[7]))));
  }
}
