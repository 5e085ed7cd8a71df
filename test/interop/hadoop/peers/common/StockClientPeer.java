import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.hadoop.io.ArrayWritable;
import org.apache.hadoop.io.MapWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.util.VersionInfo;

/**
 * Talks to the service with Hadoop's classes alone. Usage: {@code StockClientPeer URL TOKEN}.
 *
 * <p>{@code resolve HOST...} prints "RACKS | UNKNOWN | STALE". {@code switch-map} prints sorted HOST=RACK pairs.
 * {@code resolve-strings HOST...} sends {@code new ArrayWritable(String[])}, and prints the problem body.
 * {@code version} prints Hadoop's.
 */
public class StockClientPeer {
  public static void main(String[] args) throws Exception {
    Lines.serve(words -> {
      List<String> hosts = words.subList(1, words.size());
      switch (words.get(0)) {
        case "resolve":
          Text[] texts = hosts.stream().map(Text::new).toArray(Text[]::new);
          return readResolution(post(args, new ArrayWritable(Text.class, texts)));
        case "resolve-strings":
          return new String(post(args, new ArrayWritable(hosts.toArray(new String[0]))).getErrorStream().readAllBytes());
        case "switch-map":
          return readMap(open(args, "/v1/switch-map"));
        default:
          return VersionInfo.getVersion();
      }
    });
  }

  static HttpURLConnection open(String[] args, String path) throws Exception {
    HttpURLConnection connection = (HttpURLConnection) URI.create(args[0] + path).toURL().openConnection();
    connection.setRequestProperty("Authorization", "Bearer " + args[1]);
    connection.setRequestProperty("Accept", "application/octet-stream");
    return connection;
  }

  static HttpURLConnection post(String[] args, ArrayWritable hosts) throws Exception {
    HttpURLConnection connection = open(args, "/v1/resolve");
    connection.setRequestProperty("Content-Type", "application/octet-stream");
    connection.setDoOutput(true);
    try (DataOutputStream out = new DataOutputStream(connection.getOutputStream())) {
      hosts.write(out);
    }
    connection.getResponseCode();
    return connection;
  }

  static String readResolution(HttpURLConnection connection) throws Exception {
    DataInputStream in = new DataInputStream(connection.getInputStream());
    List<String> fields = new ArrayList<>();
    ArrayWritable field = new ArrayWritable(Text.class);
    while (fields.size() < 3) {
      field.readFields(in);
      fields.add(String.join(" ", field.toStrings()));
    }
    return in.read() < 0 ? String.join(" | ", fields) : "bytes left over";
  }

  static String readMap(HttpURLConnection connection) throws Exception {
    DataInputStream in = new DataInputStream(connection.getInputStream());
    MapWritable map = new MapWritable();
    map.readFields(in);
    String pairs = map.entrySet().stream().map(Object::toString).sorted().collect(Collectors.joining(" "));
    return in.read() < 0 ? pairs : "bytes left over";
  }
}
