package rackmap;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Found hosts, a file each, so that a NameNode can restart during an outage. A bad disk fails no lookup. */
final class LastGoodCopy {
  private static final Logger LOG = LoggerFactory.getLogger(LastGoodCopy.class);
  private static final Pattern FILE_NAME = Pattern.compile("[\\w\\[:][\\w\\[\\]:.%-]{0,254}");
  /** The line's end shows that the write was not cut short. */
  private static final Pattern ENTRY = Pattern.compile("(/\\S+) (\\S+)\n");

  private final Path folder;
  private volatile boolean hasWarned;

  LastGoodCopy(Path folder) {
    this.folder = folder;
  }

  /** Null if the host was not found when last asked about. */
  Answer recall(String name) {
    if (!has(name)) return null;
    try {
      Matcher entry = ENTRY.matcher(new String(Files.readAllBytes(folder.resolve(name)), UTF_8));
      return entry.matches() ? new Answer(entry.group(1), entry.group(2)) : null;
    } catch (IOException e) {
      warnOnce(e);
      return null;
    }
  }

  /** Keeps a found host, and drops an unknown one. */
  void update(String name, Answer answer) {
    try {
      if (!answer.isFound()) {
        if (has(name)) Files.deleteIfExists(folder.resolve(name));
      } else if (FILE_NAME.matcher(name).matches() && !answer.isSameAs(recall(name))) {
        if (!folder.toFile().isDirectory()) Files.createDirectories(folder);
        Files.write(folder.resolve(name), (answer.rack + " " + answer.foundAs + "\n").getBytes(UTF_8));
      }
    } catch (IOException e) {
      warnOnce(e);
    }
  }

  private boolean has(String name) {
    return FILE_NAME.matcher(name).matches() && folder.resolve(name).toFile().isFile();
  }

  private void warnOnce(IOException e) {
    if (!hasWarned) LOG.warn("rackmap cannot keep its last good copy in " + folder + ": " + e);
    hasWarned = true;
  }
}
