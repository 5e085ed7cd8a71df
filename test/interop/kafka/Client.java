import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * Usage: {@code Client SERVER create|write TOPIC:PARTITIONS:REPLICAS:MIN_ISR...}. A MIN_ISR of 0 is left unset.
 * "write" sends a record to each partition with acks=all, and prints those that do not take it.
 */
public class Client {
  public static void main(String[] args) throws Exception {
    List<NewTopic> topics = Arrays.stream(args).skip(2).map(spec -> topicOf(spec.split(":"))).toList();
    if (args[1].equals("write")) {
      refusing(args[0], topics).forEach(System.out::println);
      return;
    }
    try (Admin admin = Admin.create(Map.of("bootstrap.servers", args[0]))) {
      admin.createTopics(topics).all().get();
    }
  }

  static NewTopic topicOf(String[] spec) {
    return new NewTopic(spec[0], Integer.parseInt(spec[1]), Short.parseShort(spec[2]))
        .configs(spec[3].equals("0") ? Map.of() : Map.of("min.insync.replicas", spec[3]));
  }

  static List<String> refusing(String server, List<NewTopic> topics) throws InterruptedException {
    // Each write is retried until this deadline, so a slow machine does not look like a refusal.
    Map<String, Object> settings =
        Map.of("bootstrap.servers", server, "acks", "all", "request.timeout.ms", 10_000, "delivery.timeout.ms", 12_000,
            "enable.idempotence", false, "retry.backoff.ms", 500);
    List<String> refusing = new ArrayList<>();
    try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
      Map<String, Future<?>> writes = new LinkedHashMap<>();
      for (NewTopic topic : topics) {
        for (int number = 0; number < topic.numPartitions(); number++) {
          writes.put(topic.name() + "-" + number, producer.send(new ProducerRecord<>(topic.name(), number, "k", "v")));
        }
      }
      for (var write : writes.entrySet()) {
        try {
          write.getValue().get();
        } catch (ExecutionException refused) {
          refusing.add(write.getKey());
        }
      }
    }
    return refusing;
  }
}
