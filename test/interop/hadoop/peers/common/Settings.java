import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.net.DNSToSwitchMapping;
import org.apache.hadoop.net.ScriptBasedMapping;
import org.apache.hadoop.util.ReflectionUtils;

/** Hadoop settings given as KEY=VALUE arguments. */
final class Settings {
  static Configuration parse(List<String> pairs) {
    Configuration conf = new Configuration();
    for (String pair : pairs) conf.set(pair.split("=", 2)[0], pair.split("=", 2)[1]);
    return conf;
  }

  /** Makes the configured mapping as a NameNode does. */
  static DNSToSwitchMapping mapping(Configuration conf) {
    String key = "net.topology.node.switch.mapping.impl";
    return ReflectionUtils.newInstance(conf.getClass(key, ScriptBasedMapping.class, DNSToSwitchMapping.class), conf);
  }
}
