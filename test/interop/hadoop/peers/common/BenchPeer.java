import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.DataInputBuffer;
import org.apache.hadoop.io.DataOutputBuffer;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.net.DNSToSwitchMapping;

/**
 * Times Hadoop's classes and prints JSON. Files hold one value a line.
 *
 * <pre>
 * BenchPeer text VALUES_FILE                       {"values", "bytes", "encodeMs", "decodeMs"}
 * BenchPeer script HOSTS_FILE SCRIPT [KEY=VALUE...] {"hosts", "coldMs", "warmMs", "racks"}
 * BenchPeer plugin HOSTS_FILE URL [KEY=VALUE...]    the same; set rackmap.token.file and rackmap.state.dir
 * </pre>
 */
public class BenchPeer {
  static final long WARM_UP_NANOS = 1_000_000_000;
  static final int ROUNDS = 101;

  /** Keeps the JIT from dropping the timed work. */
  static volatile Object result;

  public static void main(String[] args) throws Exception {
    List<String> values = Files.readAllLines(Paths.get(args[1]));
    if (args[0].equals("text")) {
      System.out.println(timeText(values.toArray(new String[0])));
      return;
    }
    Configuration conf = Settings.parse(Arrays.asList(args).subList(3, args.length));
    if (args[0].equals("script")) {
      conf.set("net.topology.script.file.name", args[2]);
    } else if (args[0].equals("plugin")) {
      conf.set("net.topology.node.switch.mapping.impl", "rackmap.RackmapMapping");
      conf.set("rackmap.url", args[2]);
    } else {
      throw new IllegalArgumentException("The mode is text, script or plugin, not " + args[0]);
    }
    System.out.println(timeMapping(Settings.mapping(conf), values));
  }

  /** Strings to bytes and back, reusing one Text and one buffer, which is Hadoop's quickest way. */
  static String timeText(String[] values) throws Exception {
    DataOutputBuffer out = new DataOutputBuffer();
    DataInputBuffer in = new DataInputBuffer();
    Text text = new Text();
    double encodeMs = medianMs(() -> {
      out.reset().writeInt(values.length);
      for (String value : values) {
        text.set(value);
        text.write(out);
      }
      return out;
    });
    double decodeMs = medianMs(() -> {
      in.reset(out.getData(), out.getLength());
      String[] decoded = new String[in.readInt()];
      for (int i = 0; i < decoded.length; i++) {
        text.readFields(in);
        decoded[i] = text.toString();
      }
      return decoded;
    });
    if (!Arrays.equals((String[]) result, values)) throw new AssertionError("The values did not come back");
    return "{\"values\":" + values.length + ",\"bytes\":" + out.getLength()
        + ",\"encodeMs\":" + encodeMs + ",\"decodeMs\":" + decodeMs + "}";
  }

  /** The cold call is the JVM's first, as on a NameNode that has just started. */
  static String timeMapping(DNSToSwitchMapping mapping, List<String> hosts) throws Exception {
    double coldMs = onceMs(() -> mapping.resolve(hosts));
    List<?> racks = (List<?>) result;
    if (racks == null) throw new AssertionError("The mapping failed");
    double warmMs = medianMs(() -> mapping.resolve(hosts));
    String[] quoted = racks.stream()
        .map(rack -> "\"" + rack.toString().replace("\\", "\\\\").replace("\"", "\\\"") + "\"")
        .toArray(String[]::new);
    return "{\"hosts\":" + hosts.size() + ",\"coldMs\":" + coldMs + ",\"warmMs\":" + warmMs
        + ",\"racks\":[" + String.join(",", quoted) + "]}";
  }

  static double medianMs(Callable<Object> work) throws Exception {
    for (long start = System.nanoTime(); System.nanoTime() - start < WARM_UP_NANOS; ) onceMs(work);
    double[] times = new double[ROUNDS];
    for (int i = 0; i < ROUNDS; i++) times[i] = onceMs(work);
    Arrays.sort(times);
    return times[ROUNDS / 2];
  }

  static double onceMs(Callable<Object> work) throws Exception {
    long start = System.nanoTime();
    result = work.call();
    return (System.nanoTime() - start) / 1e6;
  }
}
