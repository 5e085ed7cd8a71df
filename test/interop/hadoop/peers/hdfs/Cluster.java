import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import org.apache.hadoop.conf.Configurable;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.hdfs.tools.DFSAdmin;
import org.apache.hadoop.hdfs.tools.DFSck;
import org.apache.hadoop.net.StandardSocketFactory;

/** A MiniDFSCluster whose DataNodes each have their own loopback address, and that uses the configured mapping. */
final class Cluster implements AutoCloseable {
  static final int BLOCK_BYTES = 1 << 20;
  /** Keeps the NameNode from copying a block that it thinks is badly placed while a test reports on it. */
  static final String NO_REPAIRS = "dfs.namenode.redundancy.interval.seconds=3600";
  private static final String SOURCE_ADDRESS = "peer.source.address";

  /** A NameNode takes a DataNode's address from its connection, which would otherwise come from 127.0.0.1. */
  public static class FromOwnAddress extends StandardSocketFactory implements Configurable {
    private Configuration conf;

    @Override
    public Socket createSocket() throws IOException {
      Socket socket = super.createSocket();
      socket.bind(new InetSocketAddress(conf.get(SOURCE_ADDRESS), 0));
      return socket;
    }

    /** Hadoop shares connections between equal factories. */
    @Override
    public boolean equals(Object other) {
      return this == other;
    }

    @Override
    public void setConf(Configuration conf) {
      this.conf = conf;
    }

    @Override
    public Configuration getConf() {
      return conf;
    }
  }

  final MiniDFSCluster mini;
  final DistributedFileSystem fs;
  private final Configuration conf;

  Cluster(Configuration conf) throws IOException {
    File folder = Files.createTempDirectory("cluster").toFile();
    this.conf = conf;
    conf.setInt("dfs.blocksize", BLOCK_BYTES);
    conf.setInt("dfs.heartbeat.interval", 1);
    conf.setBoolean("dfs.namenode.redundancy.considerLoad", false);
    mini = new MiniDFSCluster.Builder(conf, folder).numDataNodes(0).useConfiguredTopologyMappingClass(true).build();
    fs = mini.getFileSystem();
  }

  void startDataNode(String address, String name) throws IOException {
    Configuration node = new Configuration(conf);
    node.set(SOURCE_ADDRESS, address);
    node.set("hadoop.rpc.socket.factory.class.default", FromOwnAddress.class.getName());
    node.set("dfs.datanode.hostname", name);
    for (String key : new String[] {"address", "http.address", "ipc.address"}) {
      node.set("dfs.datanode." + key, address + ":0");
    }
    boolean keepConfigured = true;
    mini.startDataNodes(node, 1, null, true, null, null, null, null, null, false, keepConfigured, keepConfigured,
        null, null, null);
  }

  /** A running DataNode's place in the cluster's list. */
  int indexOf(String name) {
    return mini.getDataNodes().stream().map(node -> node.getDatanodeId().getHostName()).toList().indexOf(name);
  }

  void makeErasureCodedFolder(String path, String policy) throws IOException {
    fs.enableErasureCodingPolicy(policy);
    fs.mkdirs(new Path(path));
    fs.setErasureCodingPolicy(new Path(path), policy);
  }

  FSDataOutputStream create(String path) throws IOException {
    return fs.create(new Path(path), (short) Math.min(3, mini.getDataNodes().size()));
  }

  void write(String path, int bytes) throws IOException {
    try (OutputStream out = create(path)) {
      out.write(new byte[bytes]);
    }
  }

  String printTopology() throws Exception {
    PrintStream original = System.out;
    ByteArrayOutputStream report = new ByteArrayOutputStream();
    System.setOut(new PrintStream(report, true, UTF_8));
    try {
      if (new DFSAdmin(conf).run(new String[] {"-printTopology"}) != 0) throw new IOException("dfsadmin failed");
    } finally {
      System.setOut(original);
    }
    return report.toString(UTF_8);
  }

  String fsck(String arguments) throws IOException {
    ByteArrayOutputStream report = new ByteArrayOutputStream();
    new DFSck(conf, new PrintStream(report, true, UTF_8)).run(arguments.split(" "));
    return report.toString(UTF_8);
  }

  @Override
  public void close() {
    mini.shutdown();
  }
}
