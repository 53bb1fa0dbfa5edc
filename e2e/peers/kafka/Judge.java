import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.*;
import java.io.*;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.*;
import java.util.concurrent.*;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.*;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.*;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.quota.*;
import org.apache.kafka.common.resource.*;
import org.apache.kafka.common.serialization.*;

/**
 * Judge CLIENT_PROPERTIES_AS_JSON
 * Answers each line of JSON on its input with one line, {"result":...} or {"error":"..."}. Bytes travel as base64.
 */
public class Judge {
  record Header(String name, byte[] value) {}
  record Message(Integer partition, Long offset, Long timestamp, byte[] key, byte[] value, List<Header> headers) {}
  record Request(String action, String topic, Integer partitions, Integer partition, Long offset, String group,
      String transaction, Map<String, String> config, List<Message> messages, Map<String, String> entity) {}

  static final ObjectMapper JSON = new ObjectMapper();
  static final long PATIENCE_MS = 60_000;

  final Map<String, Object> connection;
  final Admin admin;
  final Map<String, Producer<byte[], byte[]>> transactions = new HashMap<>();

  Judge(Map<String, Object> connection) {
    this.connection = connection;
    admin = Admin.create(connection);
  }

  public static void main(String[] args) throws Exception {
    Judge judge = new Judge(JSON.readValue(args[0], new TypeReference<Map<String, Object>>() {}));
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = input.readLine()) != null; ) {
      Map<String, Object> reply = new HashMap<>();
      try {
        reply.put("result", judge.answer(JSON.readValue(line, Request.class)));
      } catch (Exception error) {
        reply.put("error", error.toString());
      }
      System.out.writeBytes(JSON.writeValueAsBytes(reply));
      System.out.println();
    }
    System.exit(0);
  }

  Object answer(Request request) throws Exception {
    String topic = request.topic();
    switch (request.action()) {
      case "topics": return admin.listTopics().names().get();
      case "endOffsets": return endOffsets(topic);
      case "groupOffsets": return groupOffsets(request.group(), topic);
      case "send": return send(request);
      case "read": return read(topic, request.config());
      case "createTopic":
        var created = new NewTopic(topic, Optional.of(request.partitions()), Optional.empty()).configs(request.config());
        admin.createTopics(List.of(created)).all().get();
        return await(() -> endOffsets(topic).size() == request.partitions());
      case "addPartitions":
        admin.createPartitions(Map.of(topic, NewPartitions.increaseTo(request.partitions()))).all().get();
        return await(() -> endOffsets(topic).size() == request.partitions());
      case "deleteTopic":
        admin.deleteTopics(List.of(topic)).all().get();
        return await(() -> !admin.listTopics().names().get().contains(topic));
      case "settings":
        var entries = admin.describeConfigs(List.of(resourceOf(topic))).all().get().get(resourceOf(topic)).entries();
        return entries.stream().filter(entry -> entry.value() != null).collect(Collectors.toMap(ConfigEntry::name, ConfigEntry::value));
      case "alterTopic":
        var changes = request.config().entrySet().stream()
            .map(entry -> new AlterConfigOp(new ConfigEntry(entry.getKey(), entry.getValue()), AlterConfigOp.OpType.SET)).toList();
        admin.incrementalAlterConfigs(Map.of(resourceOf(topic), changes)).all().get();
        var settings = new Request("settings", topic, null, null, null, null, null, null, null, null);
        return await(() -> ((Map<?, ?>) answer(settings)).entrySet().containsAll(request.config().entrySet()));
      case "setQuota":
        var quotas = List.of("producer_byte_rate", "consumer_byte_rate").stream()
            .map(name -> new ClientQuotaAlteration.Op(name, Optional.ofNullable(request.config().get(name)).map(Double::valueOf).orElse(null)));
        return admin.alterClientQuotas(List.of(new ClientQuotaAlteration(new ClientQuotaEntity(request.entity()), quotas.toList()))).all().get();
      case "allowOnlyWriting":
        var rights = List.of(allow(topic, "ANONYMOUS", AclOperation.ALL), allow(topic, request.entity().get("user"), AclOperation.WRITE));
        admin.createAcls(rights).all().get();
        return await(() -> !admin.describeAcls(rights.get(1).toFilter()).values().get().isEmpty());
      case "resetOffset":
        var offsets = Map.of(new TopicPartition(topic, request.partition()), new OffsetAndMetadata(request.offset()));
        return admin.alterConsumerGroupOffsets(request.group(), offsets).all().get();
      case "deleteGroup": return admin.deleteConsumerGroups(List.of(request.group())).all().get();
      case "deleteRecords":
        var before = RecordsToDelete.beforeOffset(request.offset());
        return admin.deleteRecords(Map.of(new TopicPartition(topic, request.partition()), before)).all().get();
      case "begin":
        var producer = producer(request.config());
        producer.initTransactions();
        producer.beginTransaction();
        transactions.put(request.transaction(), producer);
        return null;
      case "commit", "abort":
        try (var ending = transactions.remove(request.transaction())) {
          if (request.action().equals("commit")) ending.commitTransaction(); else ending.abortTransaction();
          // The reply to EndTxn comes before its markers are written; a new epoch is only given after them.
          try (var next = producer(Map.of("transactional.id", request.transaction()))) { next.initTransactions(); }
        }
        return null;
      default: throw new IllegalArgumentException(request.action());
    }
  }

  /** Brokers learn of a change to a topic a moment after the controller has confirmed it. */
  static Object await(Callable<Boolean> condition) throws Exception {
    for (long deadline = System.currentTimeMillis() + PATIENCE_MS; System.currentTimeMillis() < deadline; Thread.sleep(20)) {
      try {
        if (condition.call()) return null;
      } catch (ExecutionException error) {
        if (!(error.getCause() instanceof RetriableException)) throw error;
      }
    }
    throw new TimeoutException("The brokers did not take up the change");
  }

  static AclBinding allow(String topic, String user, AclOperation operation) {
    var entry = new AccessControlEntry("User:" + user, "*", operation, AclPermissionType.ALLOW);
    return new AclBinding(new ResourcePattern(ResourceType.TOPIC, topic, PatternType.LITERAL), entry);
  }

  static ConfigResource resourceOf(String topic) {
    return new ConfigResource(ConfigResource.Type.TOPIC, topic);
  }

  List<TopicPartition> partitionsOf(String topic) throws Exception {
    var described = admin.describeTopics(List.of(topic)).allTopicNames().get().get(topic);
    return described.partitions().stream().map(p -> new TopicPartition(topic, p.partition())).toList();
  }

  List<Long> endOffsets(String topic) throws Exception {
    List<Long> ends = new ArrayList<>();
    for (var partition : partitionsOf(topic)) {
      ends.add(admin.listOffsets(Map.of(partition, OffsetSpec.latest())).partitionResult(partition).get().offset());
    }
    return ends;
  }

  List<Long> groupOffsets(String group, String topic) throws Exception {
    var stable = new ListConsumerGroupOffsetsOptions().requireStable(true);
    var committed = admin.listConsumerGroupOffsets(group, stable).partitionsToOffsetAndMetadata().get();
    return partitionsOf(topic).stream().map(committed::get).map(found -> found == null ? null : found.offset()).toList();
  }

  Map<String, Object> settings(Map<String, Object> defaults, Map<String, String> given) {
    Map<String, Object> all = new HashMap<>(connection);
    all.putAll(defaults);
    all.putAll(given);
    return all;
  }

  Producer<byte[], byte[]> producer(Map<String, String> given) {
    Map<String, Object> defaults = Map.of("linger.ms", 1000, "batch.size", 131_072, "max.request.size", 32_000_000);
    return new KafkaProducer<>(settings(defaults, given), new ByteArraySerializer(), new ByteArraySerializer());
  }

  List<Map<String, Number>> send(Request request) throws Exception {
    if (request.transaction() != null) return send(transactions.get(request.transaction()), request);
    try (var producer = producer(request.config())) {
      return send(producer, request);
    }
  }

  static List<Map<String, Number>> send(Producer<byte[], byte[]> producer, Request request) throws Exception {
    List<Future<RecordMetadata>> pending = new ArrayList<>();
    for (Message message : request.messages()) {
      var record = new ProducerRecord<>(request.topic(), message.partition(), message.timestamp(), message.key(), message.value());
      for (Header header : message.headers()) record.headers().add(header.name(), header.value());
      pending.add(producer.send(record));
    }
    producer.flush();
    List<Map<String, Number>> places = new ArrayList<>();
    for (var sent : pending) places.add(Map.of("partition", sent.get().partition(), "offset", sent.get().offset()));
    return places;
  }

  List<Message> read(String topic, Map<String, String> given) throws Exception {
    Map<String, Object> defaults = Map.of("isolation.level", "read_committed", "max.poll.records", 50_000, "fetch.max.wait.ms", 20);
    List<Message> messages = new ArrayList<>();
    try (var consumer = new KafkaConsumer<>(settings(defaults, given), new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
      var partitions = partitionsOf(topic);
      consumer.assign(partitions);
      consumer.seekToBeginning(partitions);
      var ends = consumer.endOffsets(partitions);
      while (partitions.stream().anyMatch(p -> consumer.position(p) < ends.get(p))) {
        for (var record : consumer.poll(Duration.ofMillis(50))) {
          var headers = Arrays.stream(record.headers().toArray()).map(h -> new Header(h.key(), h.value())).toList();
          messages.add(new Message(record.partition(), record.offset(), record.timestamp(), record.key(), record.value(), headers));
        }
      }
    }
    messages.sort(Comparator.comparing(Message::partition).thenComparing(Message::offset));
    return messages;
  }
}
