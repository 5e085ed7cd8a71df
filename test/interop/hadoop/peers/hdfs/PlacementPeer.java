import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.protocol.Block;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.hdfs.protocol.ErasureCodingPolicy;
import org.apache.hadoop.hdfs.server.blockmanagement.BlockInfoStriped;
import org.apache.hadoop.hdfs.server.blockmanagement.BlockPlacementPolicyDefault;
import org.apache.hadoop.hdfs.server.blockmanagement.BlockPlacementPolicyRackFaultTolerant;
import org.apache.hadoop.hdfs.server.blockmanagement.BlockPlacementStatus;
import org.apache.hadoop.io.erasurecode.ECSchema;
import org.apache.hadoop.net.NetworkTopology;
import org.apache.hadoop.net.NodeBase;

/**
 * Hadoop's own verdict on where a block's replicas are. Each line of standard input is a case:
 * {@code POLICY CLUSTER_RACKS LAYOUT RACK...}. POLICY is default or rack-fault-tolerant. LAYOUT is a replication,
 * or DATA/PARITY/CELL_BYTES/GROUP_BYTES for an erasure-coded group, whose cell is a multiple of 1024.
 *
 * <pre>
 * rack-fault-tolerant 3 6/3/1048576/1 /a /a /b /b
 * {"satisfied":false,"replicas":4,"additionalRacks":2}
 * </pre>
 *
 * <p>{@code replicas} is the replication, or the group's getRealTotalBlockNum. {@code additionalRacks} is
 * getAdditionalReplicasRequired, which Hadoop does not cap at the cluster's rack count. A NameNode judges every
 * erasure-coded group by rack-fault-tolerant, whatever policy it has for replicated blocks.
 */
public class PlacementPeer {
  static final Configuration CONF = new HdfsConfiguration();

  public static void main(String[] args) throws Exception {
    Lines.serve(words -> {
      int replicas = replicasOf(words.get(2).split("/"));
      BlockPlacementStatus status = policy(words.get(0), Integer.parseInt(words.get(1)))
          .verifyBlockPlacement(nodesOn(words.subList(3, words.size())), replicas);
      return "{\"satisfied\":" + status.isPlacementPolicySatisfied() + ",\"replicas\":" + replicas
          + ",\"additionalRacks\":" + status.getAdditionalReplicasRequired() + "}";
    });
  }

  static BlockPlacementPolicyDefault policy(String name, int clusterRacks) {
    BlockPlacementPolicyDefault policy = switch (name) {
      case "default" -> new BlockPlacementPolicyDefault() {}; // Its constructor is protected.
      case "rack-fault-tolerant" -> new BlockPlacementPolicyRackFaultTolerant();
      default -> throw new IllegalArgumentException("Unknown policy " + name);
    };
    NetworkTopology cluster = new NetworkTopology();
    for (int i = 0; i < clusterRacks; i++) cluster.add(new NodeBase("node" + i, "/rack" + i));
    policy.initialize(CONF, null, cluster, null);
    return policy;
  }

  static int replicasOf(String[] layout) {
    int first = Integer.parseInt(layout[0]);
    if (layout.length == 1) return first;
    ECSchema schema = new ECSchema("rs", first, Integer.parseInt(layout[1]));
    Block group = new Block(Long.MIN_VALUE, Long.parseLong(layout[3]), 1);
    return new BlockInfoStriped(group, new ErasureCodingPolicy(schema, Integer.parseInt(layout[2])))
        .getRealTotalBlockNum();
  }

  static DatanodeInfo[] nodesOn(List<String> racks) {
    return racks.stream()
        .map(rack -> new DatanodeInfo.DatanodeInfoBuilder().setIpAddr("127.0.0.1").setNetworkLocation(rack).build())
        .toArray(DatanodeInfo[]::new);
  }
}
