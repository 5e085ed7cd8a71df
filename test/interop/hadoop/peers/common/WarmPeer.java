import java.security.Security;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.net.CachedDNSToSwitchMapping;
import org.apache.hadoop.net.DNSToSwitchMapping;
import org.apache.hadoop.net.ScriptBasedMapping;

/**
 * Times warm lookups in the plugin and in Hadoop's own cache. Usage: {@code WarmPeer KEY=VALUE...}, with the plugin's
 * settings and those of the ScriptBasedMapping that fills Hadoop's cache.
 *
 * <pre>
 * load HOST...                    looks these up in both, and prints the racks if they agree
 * time plugin|hadoop BATCH_SIZE   the median milliseconds to look them all up again
 * </pre>
 */
public class WarmPeer {
  private static final long TIMING_NANOS = 300_000_000;

  private static List<String> hosts;
  private static List<String> racks;

  public static void main(String[] args) throws Exception {
    // Hadoop looks up each name in DNS at every call. This is its best case.
    Security.setProperty("networkaddress.cache.ttl", "-1");
    Configuration conf = Settings.parse(Arrays.asList(args));
    DNSToSwitchMapping plugin = Settings.mapping(conf);
    CachedDNSToSwitchMapping hadoop = new ScriptBasedMapping(conf);
    Lines.serve(words -> {
      if (words.get(0).equals("time")) {
        return time(words.get(1).equals("plugin") ? plugin : hadoop, Integer.parseInt(words.get(2)));
      }
      hosts = words.subList(1, words.size());
      racks = hadoop.resolve(hosts);
      if (!racks.equals(plugin.resolve(hosts))) throw new AssertionError("The two mappings disagree");
      return String.join(" ", racks);
    });
  }

  private static double time(DNSToSwitchMapping mapping, int batchSize) {
    List<Double> times = new ArrayList<>();
    for (long began = System.nanoTime(); System.nanoTime() - began < TIMING_NANOS; ) {
      List<List<String>> batches = freshBatches(batchSize);
      List<List<String>> replies = new ArrayList<>(batches.size());
      long start = System.nanoTime();
      for (List<String> batch : batches) replies.add(mapping.resolve(batch));
      times.add((System.nanoTime() - start) / 1e6);
      List<String> answers = new ArrayList<>();
      replies.forEach(answers::addAll);
      if (!answers.equals(racks)) throw new AssertionError("The racks changed");
    }
    Collections.sort(times);
    return times.get(times.size() / 2);
  }

  /** New strings each time, as a NameNode has for each call, so that no hash is cached and no key is identical. */
  private static List<List<String>> freshBatches(int batchSize) {
    List<List<String>> batches = new ArrayList<>();
    for (int first = 0; first < hosts.size(); first += batchSize) {
      List<String> batch = new ArrayList<>(hosts.subList(first, Math.min(first + batchSize, hosts.size())));
      batch.replaceAll(host -> new String(host.toCharArray()));
      batches.add(batch);
    }
    return batches;
  }
}
