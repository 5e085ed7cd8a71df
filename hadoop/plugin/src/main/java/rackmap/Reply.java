package rackmap;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import com.google.gson.JsonParseException;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.hadoop.io.WritableUtils;

/** The body of a reply from /v1/resolve: Writable if every host has a rack, and otherwise a JSON problem. */
final class Reply {
  // Gson fills these by name.
  /** One for each host asked, and null for a failed one. */
  List<String> racks;
  Set<String> unknown;
  /** A problem's cause. */
  String detail;

  static Reply ofWritable(byte[] body) throws IOException {
    DataInputStream in = new DataInputStream(new ByteArrayInputStream(body));
    Reply reply = new Reply();
    reply.racks = readTexts(in);
    reply.unknown = new HashSet<>(readTexts(in));
    readTexts(in); // Stale hosts: their racks are answers like any other.
    if (in.available() > 0) throw new IOException("the reply has bytes after its end");
    return reply;
  }

  /** A body that is not the service's, such as a gateway's error page, leaves every field null. */
  static Reply ofProblem(byte[] body) {
    try {
      Reply reply = new Gson().fromJson(new String(body, UTF_8), Reply.class);
      return reply == null ? new Reply() : reply;
    } catch (JsonParseException e) {
      return new Reply();
    }
  }

  /** Without the list of unknown hosts, a fallback rack would pass for a host's own. */
  boolean hasAnswers() {
    return racks != null && unknown != null;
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
