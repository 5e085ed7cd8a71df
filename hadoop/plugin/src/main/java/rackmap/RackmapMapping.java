package rackmap;

import java.net.MalformedURLException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URL;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.net.AbstractDNSToSwitchMapping;

/**
 * For {@code net.topology.node.switch.mapping.impl}: racks from a rackmap service.
 *
 * <p>It does not extend CachedDNSToSwitchMapping, which would keep each rack until the NameNode restarts.
 */
public class RackmapMapping extends AbstractDNSToSwitchMapping {
  public static final String URL_KEY = "rackmap.url";
  /** The token is kept out of the configuration, which Hadoop serves at /conf and copies into every job. */
  public static final String TOKEN_FILE_KEY = "rackmap.token.file";
  public static final String STATE_DIR_KEY = "rackmap.state.dir";

  private AnswerCache cache;
  private Resolver resolver;

  public RackmapMapping() {}

  /** HBase calls this one. */
  public RackmapMapping(Configuration conf) {
    setConf(conf);
  }

  @Override
  public final void setConf(Configuration conf) {
    super.setConf(conf);
    if (conf == null) return;
    String stateDir = conf.getTrimmed(STATE_DIR_KEY, conf.get("hadoop.tmp.dir", ".") + "/rackmap");
    cache = new AnswerCache(new LastGoodCopy(Paths.get(stateDir, "names")));
    resolver = new Resolver(new Service(endpoint(conf), tokenFile(conf), Resolver.DEADLINE_MILLIS), cache);
  }

  /** A rack for each name, or null, which is Hadoop's sign of failure, if any name has neither answer nor copy. */
  @Override
  public List<String> resolve(List<String> names) {
    if (resolver == null) throw new IllegalStateException("RackmapMapping needs setConf before resolve");
    Map<String, Answer> answers = new HashMap<>();
    List<String> due = new ArrayList<>();
    for (String name : new LinkedHashSet<>(names)) {
      Answer fresh = cache.fresh(name);
      if (fresh == null) due.add(name);
      else answers.put(name, fresh);
    }
    Map<String, Answer> received = resolver.ask(due);
    received.forEach(cache::put);
    answers.putAll(received);

    List<String> racks = new ArrayList<>();
    for (String name : names) {
      Answer answer = answers.computeIfAbsent(name, cache::lastGood);
      if (answer == null) return null;
      racks.add(answer.rack);
    }
    return racks;
  }

  @Override
  public void reloadCachedMappings() {
    cache.dropAll();
  }

  @Override
  public void reloadCachedMappings(List<String> names) {
    cache.drop(names);
  }

  private static URL endpoint(Configuration conf) {
    String url = conf.getTrimmed(URL_KEY, "");
    String problem = URL_KEY + " must be the service's http or https URL, with no query or credentials";
    if (!url.matches("https?://[^?#@]+")) throw new IllegalArgumentException(problem);
    try {
      return new URI(url.replaceAll("/+$", "") + "/v1/resolve").toURL();
    } catch (URISyntaxException | MalformedURLException e) {
      throw new IllegalArgumentException(problem, e);
    }
  }

  private static Path tokenFile(Configuration conf) {
    String file = conf.getTrimmed(TOKEN_FILE_KEY, "");
    return file.isEmpty() ? null : Paths.get(file);
  }
}
