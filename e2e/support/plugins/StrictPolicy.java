import java.util.*;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/** As a managed cluster's: no topic may set segment.bytes, and one with "brief" in its name may not be compacted. */
public class StrictPolicy implements CreateTopicPolicy {
  public void validate(RequestMetadata topic) {
    boolean compacts = "compact".equals(topic.configs().get("cleanup.policy"));
    if (topic.configs().containsKey("segment.bytes") || (compacts && topic.topic().contains("brief"))) {
      throw new PolicyViolationException("Not on this plan");
    }
  }

  public void configure(Map<String, ?> settings) {}

  public void close() {}
}
