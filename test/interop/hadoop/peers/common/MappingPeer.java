import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.net.DNSToSwitchMapping;

/**
 * Drives any DNSToSwitchMapping. Usage: {@code MappingPeer KEY=VALUE...}, with Hadoop's settings.
 *
 * <p>{@code resolve HOST...} prints the racks, or "failed". {@code reload [HOST...]} drops cached answers.
 */
public class MappingPeer {
  public static void main(String[] args) throws Exception {
    DNSToSwitchMapping mapping = Settings.mapping(Settings.parse(Arrays.asList(args)));
    Lines.serve(words -> {
      List<String> hosts = words.subList(1, words.size());
      if (words.get(0).equals("resolve")) {
        List<String> racks = mapping.resolve(hosts);
        return racks == null ? "failed" : String.join(" ", racks);
      }
      if (hosts.isEmpty()) mapping.reloadCachedMappings();
      else mapping.reloadCachedMappings(hosts);
      return "done";
    });
  }
}
