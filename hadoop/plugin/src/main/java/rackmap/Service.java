package rackmap;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.WritableUtils;

/** POST /v1/resolve, in Writable. The JDK keeps the connection alive as long as each reply is read whole. */
final class Service {
  private static final String WRITABLE = "application/octet-stream";
  private static final int MAX_REPLY_BYTES = 32 << 20;
  private static final Pattern RACK = Pattern.compile("/\\S+");
  private static final Pattern DETAIL = Pattern.compile("\"detail\":\"((?:[^\"\\\\]|\\\\.){0,300})");

  /** The service is up, but cannot answer for some host. Other hosts are still worth asking about. */
  static final class HostsFailedException extends IOException {
    private static final long serialVersionUID = 1;

    HostsFailedException(String cause) {
      super(cause);
    }
  }

  private final URL endpoint;
  private final Path tokenFile;
  private final int timeoutMillis;

  /** {@code tokenFile} is null for a service with public reads. */
  Service(URL endpoint, Path tokenFile, int timeoutMillis) {
    this.endpoint = endpoint;
    this.tokenFile = tokenFile;
    this.timeoutMillis = timeoutMillis;
  }

  /** One answer for each host, in order. */
  List<Answer> resolve(List<String> hosts) throws IOException {
    HttpURLConnection connection = send(encode(hosts));
    int status = connection.getResponseCode();
    byte[] body = readWhole(status < 400 ? connection.getInputStream() : connection.getErrorStream());
    if (status != HttpURLConnection.HTTP_OK) throw problem(status, new String(body, UTF_8));
    if (!WRITABLE.equals(connection.getContentType())) {
      throw new IOException("the reply is " + connection.getContentType() + ", not Writable");
    }
    if ("guessed".equals(connection.getHeaderField("Rackmap-Fallback"))) {
      throw new HostsFailedException("the service has seen no rack yet, so its fallback is a guess");
    }
    return decode(body, hosts);
  }

  private HttpURLConnection send(byte[] body) throws IOException {
    HttpURLConnection connection = (HttpURLConnection) endpoint.openConnection();
    connection.setConnectTimeout(timeoutMillis);
    connection.setReadTimeout(timeoutMillis);
    connection.setInstanceFollowRedirects(false);
    connection.setDoOutput(true);
    connection.setRequestProperty("Content-Type", WRITABLE);
    connection.setRequestProperty("Accept", WRITABLE);
    connection.setRequestProperty("User-Agent", "rackmap-hadoop");
    if (tokenFile != null) connection.setRequestProperty("Authorization", "Bearer " + readToken());
    try (OutputStream out = connection.getOutputStream()) {
      out.write(body);
    }
    return connection;
  }

  /** Read for each call, so that a new token needs no NameNode restart. */
  private String readToken() throws IOException {
    String token = new String(Files.readAllBytes(tokenFile), UTF_8).trim();
    // The JDK's own check of a header would quote the token in its message.
    if (!token.matches("\\p{Graph}+")) throw new IOException(tokenFile + " must hold one token and nothing else");
    return token;
  }

  private static byte[] readWhole(InputStream reply) throws IOException {
    ByteArrayOutputStream whole = new ByteArrayOutputStream();
    try (InputStream in = reply) {
      byte[] chunk = new byte[8192];
      for (int length; in != null && (length = in.read(chunk)) >= 0; ) {
        if (Thread.currentThread().isInterrupted()) throw new IOException("the reply came too late");
        if (whole.size() > MAX_REPLY_BYTES) throw new IOException("the reply is too long");
        whole.write(chunk, 0, length);
      }
    }
    return whole.toByteArray();
  }

  private static IOException problem(int status, String body) {
    Matcher detail = DETAIL.matcher(body);
    String cause = "HTTP " + status + (detail.find() ? ": " + detail.group(1) : "");
    boolean namesFailedHosts = status == HttpURLConnection.HTTP_UNAVAILABLE && body.contains("\"failed\":");
    return namesFailedHosts ? new HostsFailedException(cause) : new IOException(cause);
  }

  private static byte[] encode(List<String> hosts) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    DataOutputStream out = new DataOutputStream(bytes);
    out.writeInt(hosts.size());
    for (String host : hosts) Text.writeString(out, host);
    return bytes.toByteArray();
  }

  private static List<Answer> decode(byte[] body, List<String> hosts) throws IOException {
    DataInputStream in = new DataInputStream(new ByteArrayInputStream(body));
    List<String> racks = readTexts(in);
    Set<String> unknown = new HashSet<>(readTexts(in));
    readTexts(in); // Stale hosts: their racks are answers like any other.
    if (racks.size() != hosts.size() || in.available() > 0 || !new HashSet<>(hosts).containsAll(unknown)) {
      throw new IOException("the reply is not a rack for each host");
    }
    List<Answer> answers = new ArrayList<>();
    for (int i = 0; i < hosts.size(); i++) {
      String host = hosts.get(i);
      if (!RACK.matcher(racks.get(i)).matches()) throw new IOException("the reply has no rack for " + host);
      answers.add(new Answer(racks.get(i), unknown.contains(host) ? null : host));
    }
    return answers;
  }

  /** ArrayWritable and Text allocate whatever length the bytes claim, which could exhaust the NameNode's heap. */
  private static List<String> readTexts(DataInputStream in) throws IOException {
    List<String> texts = new ArrayList<>();
    for (int left = checkLength(in.readInt(), in); left > 0; left--) {
      byte[] utf8 = new byte[checkLength(WritableUtils.readVInt(in), in)];
      in.readFully(utf8);
      texts.add(new String(utf8, UTF_8));
    }
    return texts;
  }

  private static int checkLength(int length, DataInputStream in) throws IOException {
    if (length < 0 || length > in.available()) throw new IOException("the reply is cut off or not Writable");
    return length;
  }
}
