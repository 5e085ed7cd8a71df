package rackmap;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Found hosts on disk, so that a NameNode can restart during an outage. Each has a file of one line: its rack, and the
 * name or address that found it. Files are written in the background, and a bad disk fails no lookup.
 */
final class LastGoodCopy {
  private static final Logger LOG = LoggerFactory.getLogger(LastGoodCopy.class);
  private static final Pattern FILE_NAME = Pattern.compile("[\\w\\[:][\\w\\[\\]:.%-]{0,254}");
  /** The line's end shows that the write was not cut short. */
  private static final Pattern ENTRY = Pattern.compile("(/\\S+) (\\S+)\n");
  /** The most that a map can list. It bounds memory if the disk hangs. */
  private static final int MAX_UNSAVED = 250_000;
  private static final int EXIT_WAIT_SECONDS = 10;
  private static final Map<Path, LastGoodCopy> BY_FOLDER = new ConcurrentHashMap<>();

  static {
    try {
      Runtime.getRuntime().addShutdownHook(new Thread(LastGoodCopy::awaitSaves, "rackmap-exit"));
    } catch (IllegalStateException e) {
      LOG.debug("rackmap was loaded while the JVM was exiting", e);
    }
  }

  private final Path folder;
  private final Map<String, Answer> unsaved = new ConcurrentHashMap<>();
  private final AtomicBoolean isSaveQueued = new AtomicBoolean();
  private volatile boolean hasWarned;

  private LastGoodCopy(Path folder) {
    this.folder = folder;
  }

  /** Mappings that share a folder share this object, so each sees what another has yet to save. */
  static LastGoodCopy in(Path folder) {
    return BY_FOLDER.computeIfAbsent(folder, LastGoodCopy::new);
  }

  /** Null if the host was not found when last asked about. */
  Answer read(String name) {
    Answer answer = unsaved.get(name);
    if (answer == null) return readFile(name);
    return answer.isFound ? answer : null;
  }

  /** Adds a found host to the copy, or removes an unknown one. */
  void saveLater(String name, Answer answer) {
    if (unsaved.size() < MAX_UNSAVED || unsaved.containsKey(name)) unsaved.put(name, answer);
    else warnOnce("the disk is too slow");
    if (!isSaveQueued.getAndSet(true)) Threads.DISK.execute(this::save);
  }

  private void save() {
    isSaveQueued.set(false);
    unsaved.forEach((name, answer) -> {
      writeFile(name, answer);
      unsaved.remove(name, answer);
    });
  }

  /** The disk's thread takes tasks in order, so an empty one ends after every save before it. */
  private static void awaitSaves() {
    try {
      Threads.DISK.submit(() -> {}).get(EXIT_WAIT_SECONDS, TimeUnit.SECONDS);
    } catch (InterruptedException | ExecutionException | TimeoutException e) {
      LOG.warn("rackmap could not finish saving its last good copy: " + e);
    }
  }

  private Answer readFile(String name) {
    if (!hasFile(name)) return null;
    try {
      Matcher entry = ENTRY.matcher(new String(Files.readAllBytes(folder.resolve(name)), UTF_8));
      return entry.matches() ? new Answer(entry.group(1), true, entry.group(2)) : null;
    } catch (IOException e) {
      warnOnce(e.toString());
      return null;
    }
  }

  private void writeFile(String name, Answer answer) {
    try {
      if (!answer.isFound) {
        if (hasFile(name)) Files.deleteIfExists(folder.resolve(name));
      } else if (FILE_NAME.matcher(name).matches() && !answer.isSameAs(readFile(name))) {
        if (!folder.toFile().isDirectory()) Files.createDirectories(folder);
        Files.write(folder.resolve(name), (answer.rack + " " + answer.askedAs + "\n").getBytes(UTF_8));
      }
    } catch (IOException e) {
      warnOnce(e.toString());
    }
  }

  private boolean hasFile(String name) {
    return FILE_NAME.matcher(name).matches() && folder.resolve(name).toFile().isFile();
  }

  private void warnOnce(String cause) {
    if (!hasWarned) LOG.warn("rackmap cannot keep its last good copy in " + folder + ": " + cause);
    hasWarned = true;
  }
}
