import java.util.Arrays;
import java.util.stream.Collectors;
import org.apache.hadoop.net.Node;
import org.apache.hadoop.yarn.util.RackResolver;

/** YARN's RackResolver. Usage: {@code YarnPeer KEY=VALUE...}. Gives the racks of each line's hosts. */
public class YarnPeer {
  public static void main(String[] args) throws Exception {
    RackResolver.init(Settings.parse(Arrays.asList(args)));
    Lines.serve(hosts ->
        RackResolver.resolve(hosts).stream().map(Node::getNetworkLocation).collect(Collectors.joining(" ")));
  }
}
