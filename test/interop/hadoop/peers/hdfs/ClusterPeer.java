import java.util.Arrays;
import org.apache.hadoop.fs.Path;

/**
 * A MiniDFSCluster under a test's control. Usage: {@code ClusterPeer KEY=VALUE...}. It answers in JSON.
 *
 * <pre>
 * start ADDRESS NAME  starts a DataNode
 * restart NAME        restarts one, so that it registers again
 * topology            the output of dfsadmin -printTopology
 * write PATH          writes a file, and gives its replicas as /RACK/ADDRESS:PORT
 * </pre>
 */
public class ClusterPeer {
  public static void main(String[] args) throws Exception {
    try (Cluster cluster = new Cluster(Settings.parse(Arrays.asList(args)))) {
      Lines.serve(words -> Vectors.json(switch (words.get(0)) {
        case "start" -> {
          cluster.startDataNode(words.get(1), words.get(2));
          yield "done";
        }
        case "restart" -> restart(cluster, words.get(1));
        case "topology" -> cluster.printTopology();
        case "write" -> {
          cluster.write(words.get(1), 1);
          cluster.mini.triggerBlockReports();
          yield Arrays.asList(cluster.fs.getFileBlockLocations(new Path(words.get(1)), 0, 1)[0].getTopologyPaths());
        }
        default -> throw new IllegalArgumentException("Unknown command " + words);
      }));
    }
    System.exit(0);
  }

  /** Returns once the NameNode has accepted the node again. */
  static String restart(Cluster cluster, String name) throws Exception {
    cluster.mini.restartDataNode(cluster.indexOf(name), true);
    var nodes = cluster.mini.getDataNodes();
    cluster.mini.waitDatanodeFullyStarted(nodes.get(nodes.size() - 1), 30_000);
    return "done";
  }
}
