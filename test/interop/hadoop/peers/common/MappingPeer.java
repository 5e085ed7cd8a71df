import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.net.DNSToSwitchMapping;

/**
 * Drives any DNSToSwitchMapping. Usage: {@code MappingPeer KEY=VALUE...}, with Hadoop's settings.
 *
 * <pre>
 * resolve HOST...   the racks, or "failed"
 * register HOST     the same, asked as a NameNode asks when a DataNode registers
 * reload [HOST...]  drops cached answers
 * replace           discards the mapping for a new one
 * gc                collects garbage
 * threads           how many threads the plugin has
 * </pre>
 */
public class MappingPeer {
  private static DNSToSwitchMapping mapping;

  public static void main(String[] args) throws Exception {
    Configuration conf = Settings.parse(Arrays.asList(args));
    mapping = Settings.mapping(conf);
    Lines.serve(words -> {
      List<String> hosts = words.subList(1, words.size());
      switch (words.get(0)) {
        case "resolve":
          return resolve(hosts);
        case "register":
          return registerDatanode(hosts);
        case "threads":
          return Thread.getAllStackTraces().keySet().stream().filter(t -> t.getName().startsWith("rackmap")).count();
        case "reload":
          if (hosts.isEmpty()) mapping.reloadCachedMappings();
          else mapping.reloadCachedMappings(hosts);
          return "done";
        case "replace":
          mapping = Settings.mapping(conf);
          return "done";
        case "gc":
          System.gc();
          return "done";
        default:
          throw new IllegalArgumentException("Unknown command " + words);
      }
    });
  }

  private static String resolve(List<String> hosts) {
    List<String> racks = mapping.resolve(hosts);
    return racks == null ? "failed" : String.join(" ", racks);
  }

  /** Named after DatanodeManager's method, which the plugin looks for on the stack. */
  private static String registerDatanode(List<String> hosts) {
    return resolve(hosts);
  }
}
