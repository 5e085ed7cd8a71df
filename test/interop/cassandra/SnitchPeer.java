import java.net.InetAddress;
import org.apache.cassandra.config.DatabaseDescriptor;
import org.apache.cassandra.locator.InetAddressAndPort;
import org.apache.cassandra.locator.PropertyFileSnitch;

/**
 * Prints "snitch", a data centre and a rack for each address, as Cassandra reads them from the
 * cassandra-topology.properties on the classpath. The first address is this node's own. It opens no socket.
 */
public class SnitchPeer {
  public static void main(String[] addresses) throws Exception {
    DatabaseDescriptor.clientInitialization();
    DatabaseDescriptor.setBroadcastAddress(InetAddress.getByName(addresses[0]));
    new PropertyFileSnitch();
    for (String address : addresses) {
      String[] labels = PropertyFileSnitch.getEndpointInfo(InetAddressAndPort.getByName(address));
      System.out.println("snitch\t" + String.join("\t", labels));
    }
    System.exit(0);
  }
}
