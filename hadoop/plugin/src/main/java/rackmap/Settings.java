package rackmap;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.net.MalformedURLException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URL;
import java.nio.file.Path;
import java.nio.file.Paths;
import org.apache.hadoop.conf.Configuration;

/** The plugin's settings in core-site.xml. A bad one throws an IllegalArgumentException that names it. */
final class Settings {
  private static final String URL_KEY = "rackmap.url";
  /** The token is kept out of the configuration, which Hadoop serves at /conf and copies into every job. */
  private static final String TOKEN_FILE_KEY = "rackmap.token.file";
  private static final String STATE_DIR_KEY = "rackmap.state.dir";
  private static final String REFRESH_INTERVAL_KEY = "rackmap.refresh.interval";

  /** Leaves a second for the reply, so that a move is seen within 30 s. */
  private static final long DEFAULT_REFRESH_MILLIS = 29_000;
  private static final long MIN_REFRESH_MILLIS = 100;
  private static final long MAX_REFRESH_MILLIS = HOURS.toMillis(1);

  private Settings() {}

  static Path copyFolder(Configuration conf) {
    return Paths.get(conf.getTrimmed(STATE_DIR_KEY, conf.get("hadoop.tmp.dir", ".") + "/rackmap"), "names");
  }

  static long refreshIntervalNanos(Configuration conf) {
    String problem = REFRESH_INTERVAL_KEY + " must be a time from 100ms to 1h, with its unit, such as 29s";
    try {
      long millis = conf.getTimeDuration(REFRESH_INTERVAL_KEY, DEFAULT_REFRESH_MILLIS, MILLISECONDS);
      if (millis < MIN_REFRESH_MILLIS || millis > MAX_REFRESH_MILLIS) throw new IllegalArgumentException(problem);
      return MILLISECONDS.toNanos(millis);
    } catch (NumberFormatException e) {
      throw new IllegalArgumentException(problem, e);
    }
  }

  static URL endpoint(Configuration conf) {
    String url = conf.getTrimmed(URL_KEY, "");
    String problem = URL_KEY + " must be the service's http or https URL, with no query or credentials";
    if (!url.matches("https?://[^?#@]+")) throw new IllegalArgumentException(problem);
    try {
      return new URI(url.replaceAll("/+$", "") + "/v1/resolve").toURL();
    } catch (URISyntaxException | MalformedURLException e) {
      throw new IllegalArgumentException(problem, e);
    }
  }

  static Path tokenFile(Configuration conf) {
    String file = conf.getTrimmed(TOKEN_FILE_KEY, "");
    return file.isEmpty() ? null : Paths.get(file);
  }
}
