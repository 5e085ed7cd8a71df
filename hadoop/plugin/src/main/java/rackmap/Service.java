package rackmap;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.apache.hadoop.io.WritableUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** POST /v1/resolve. The JDK keeps the connection alive as long as each reply is read whole. */
final class Service {
  static final int MAX_REQUEST_HOSTS = 100_000;
  /** The longest DNS name, with room for a dot and a port. */
  static final int MAX_NAME_LENGTH = 260;

  private static final Logger LOG = LoggerFactory.getLogger(Service.class);
  /** The service takes 8 MiB, which leaves room for each name's length. */
  private static final int MAX_REQUEST_CHARACTERS = 7 << 20;
  private static final int MAX_REPLY_BYTES = 32 << 20;
  private static final int MIN_TIMEOUT_SECONDS = 3;
  private static final String WRITABLE = "application/octet-stream";
  private static final Pattern RACK = Pattern.compile("/\\S+");

  private final URL endpoint;
  private final Path tokenFile;

  /** {@code tokenFile} is null for a service with public reads. */
  Service(URL endpoint, Path tokenFile) {
    this.endpoint = endpoint;
    this.tokenFile = tokenFile;
  }

  /**
   * Each host's answer, or null for one that the service says has failed. Throws if the service is down.
   *
   * @param waitSeconds how long the service may wait for its source, before it replies with what it has
   */
  Map<String, Answer> resolve(Collection<String> hosts, int waitSeconds) throws IOException {
    Map<String, Answer> answers = new HashMap<>();
    for (List<String> batch : batchesOf(hosts)) resolveBatch(batch, waitSeconds, answers);
    return answers;
  }

  private static List<List<String>> batchesOf(Collection<String> hosts) {
    List<List<String>> batches = new ArrayList<>();
    List<String> batch = null;
    int characters = 0;
    for (String host : hosts) {
      if (batch == null || batch.size() == MAX_REQUEST_HOSTS || characters > MAX_REQUEST_CHARACTERS) {
        batch = new ArrayList<>();
        batches.add(batch);
        characters = 0;
      }
      batch.add(host);
      characters += Math.min(host.length(), MAX_NAME_LENGTH);
    }
    return batches;
  }

  private void resolveBatch(List<String> hosts, int waitSeconds, Map<String, Answer> answers) throws IOException {
    List<String> sent = new ArrayList<>(hosts);
    sent.replaceAll(Service::safeToSend);
    HttpURLConnection connection = send(encode(sent), waitSeconds);
    Reply reply = receive(connection);
    if (reply.racks.size() != sent.size() || !new HashSet<>(sent).containsAll(reply.unknown)) {
      throw new IOException("the reply is not a rack for each host");
    }
    boolean isGuessed = "guessed".equals(connection.getHeaderField("Rackmap-Fallback"));
    if (isGuessed) LOG.warn("rackmap: the service has seen no rack yet, so its fallback is a guess");

    // Many hosts share a rack, which is then checked once and kept in memory once.
    Map<String, String> racks = new HashMap<>();
    for (int i = 0; i < hosts.size(); i++) {
      String host = hosts.get(i);
      String rack = reply.racks.get(i);
      boolean isFound = !reply.unknown.contains(sent.get(i));
      if (rack == null) answers.put(host, null);
      else if (isGuessed && !isFound) answers.put(host, Answer.GUESSED);
      else answers.put(host, new Answer(racks.computeIfAbsent(rack, first -> first), isFound, host));
    }
    for (String rack : racks.keySet()) {
      if (!RACK.matcher(rack).matches()) throw new IOException("the reply is not a rack for each host");
    }
  }

  /** What cannot be a host goes as "?", which is unknown. One odd name must not spoil every refresh. */
  private static String safeToSend(String host) {
    if (host.length() > MAX_NAME_LENGTH) return "?";
    for (int i = 0; i < host.length(); i++) {
      if (host.charAt(i) > 127) return "?";
    }
    return host;
  }

  /** An ArrayWritable of Text. */
  private static byte[] encode(List<String> hosts) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    DataOutputStream out = new DataOutputStream(bytes);
    out.writeInt(hosts.size());
    for (String host : hosts) {
      byte[] utf8 = host.getBytes(UTF_8);
      WritableUtils.writeVInt(out, utf8.length);
      out.write(utf8);
    }
    return bytes.toByteArray();
  }

  private HttpURLConnection send(byte[] body, int waitSeconds) throws IOException {
    int timeoutMillis = 1000 * Math.max(waitSeconds + 1, MIN_TIMEOUT_SECONDS);
    HttpURLConnection connection = (HttpURLConnection) endpoint.openConnection();
    connection.setConnectTimeout(timeoutMillis);
    connection.setReadTimeout(timeoutMillis);
    connection.setInstanceFollowRedirects(false);
    connection.setDoOutput(true);
    connection.setRequestProperty("Content-Type", WRITABLE);
    connection.setRequestProperty("Accept", WRITABLE);
    connection.setRequestProperty("Prefer", "wait=" + waitSeconds);
    connection.setRequestProperty("User-Agent", "rackmap-hadoop-plugin");
    if (tokenFile != null) connection.setRequestProperty("Authorization", "Bearer " + readToken());
    try (OutputStream out = connection.getOutputStream()) {
      out.write(body);
    }
    return connection;
  }

  /** Read for each request, so that a new token needs no NameNode restart. */
  private String readToken() throws IOException {
    String token = new String(Files.readAllBytes(tokenFile), UTF_8).trim();
    // The JDK's own check of a header would quote the token in its message.
    if (!token.matches("\\p{Graph}+")) throw new IOException(tokenFile + " must hold one token and nothing else");
    return token;
  }

  /** A 503 that lists racks is from a service that is up, and still answers the hosts that did not fail. */
  private static Reply receive(HttpURLConnection connection) throws IOException {
    int status = connection.getResponseCode();
    byte[] body = readBody(connection);
    if (status == HttpURLConnection.HTTP_OK) {
      if (WRITABLE.equals(connection.getContentType())) return Reply.ofWritable(body);
      throw new IOException("the reply is " + connection.getContentType() + ", not Writable");
    }
    Reply problem = Reply.ofProblem(body);
    String cause = "HTTP " + status + (problem.detail == null ? "" : String.format(": %.300s", problem.detail));
    if (status != HttpURLConnection.HTTP_UNAVAILABLE || !problem.hasAnswers()) throw new IOException(cause);
    LOG.warn("rackmap: " + cause);
    return problem;
  }

  private static byte[] readBody(HttpURLConnection connection) throws IOException {
    long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(connection.getReadTimeout());
    ByteArrayOutputStream body = new ByteArrayOutputStream();
    boolean isError = connection.getResponseCode() >= HttpURLConnection.HTTP_BAD_REQUEST;
    try (InputStream in = isError ? connection.getErrorStream() : connection.getInputStream()) {
      byte[] chunk = new byte[8192];
      for (int length; in != null && (length = in.read(chunk)) >= 0; ) {
        if (System.nanoTime() - deadline > 0) throw new IOException("the reply is too slow");
        if (body.size() > MAX_REPLY_BYTES) throw new IOException("the reply is too long");
        body.write(chunk, 0, length);
      }
    }
    return body.toByteArray();
  }
}
