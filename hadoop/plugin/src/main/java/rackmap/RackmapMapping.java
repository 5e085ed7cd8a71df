package rackmap;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.net.AbstractDNSToSwitchMapping;

/**
 * For {@code net.topology.node.switch.mapping.impl}: racks from a rackmap service.
 *
 * <p>A name's first lookup waits for the service. Later ones are answered from memory, which {@link Refresher} keeps
 * up to date. This class does not extend CachedDNSToSwitchMapping, which would keep each rack until a restart.
 */
public class RackmapMapping extends AbstractDNSToSwitchMapping {
  /** A host that fails sooner than this was refused; one that fails later was waiting for the source or for DNS. */
  private static final long SLOW_FAILURE_NANOS = SECONDS.toNanos(1);

  private HostCache cache;
  private Resolver resolver;
  private Refresher refresher;

  public RackmapMapping() {}

  /** HBase calls this one. */
  public RackmapMapping(Configuration conf) {
    setConf(conf);
  }

  @Override
  public final void setConf(Configuration conf) {
    super.setConf(conf);
    if (conf == null) return;
    Service service = new Service(Settings.endpoint(conf), Settings.tokenFile(conf));
    long interval = Settings.refreshIntervalNanos(conf);
    cache = new HostCache(LastGoodCopy.in(Settings.copyFolder(conf)));
    resolver = new Resolver(service, cache, interval);
    refresher = new Refresher(cache, resolver, interval);
  }

  /** A rack for each name, or null, which is Hadoop's sign of failure, if any name has neither answer nor copy. */
  @Override
  public List<String> resolve(List<String> names) {
    if (cache == null) throw new IllegalStateException("RackmapMapping needs setConf before resolve");
    return names.size() == 1 ? resolveOne(names.get(0)) : resolveMany(names);
  }

  /** The next lookup of each name asks the service. The last good copy stays. */
  @Override
  public void reloadCachedMappings() {
    cache.expireAll();
  }

  @Override
  public void reloadCachedMappings(List<String> names) {
    cache.expire(names);
  }

  /** A NameNode usually asks about one host: a client for each block that it reads, or a DataNode that registers. */
  private List<String> resolveOne(String name) {
    CachedHost host = cache.use(name);
    // Clients come as addresses, and are spared the clock. A DataNode's rack must be right even after a long JVM pause.
    long now = host.isAddress() ? cache.recentTime() : System.nanoTime();
    boolean mustAsk = needsService(host, now) || (isInDoubt(host) && isDataNodeRegistering());
    String rack = mustAsk ? rackFrom(ask(Collections.singleton(host)), host) : host.rack();
    return rack == null ? null : Collections.singletonList(rack);
  }

  private List<String> resolveMany(List<String> names) {
    long now = System.nanoTime();
    List<String> racks = new ArrayList<>(names.size());
    Map<Integer, CachedHost> dueByIndex = new LinkedHashMap<>();
    for (String name : names) {
      CachedHost host = cache.use(name);
      if (needsService(host, now)) dueByIndex.put(racks.size(), host);
      racks.add(host.rack());
    }
    if (!dueByIndex.isEmpty()) {
      Map<CachedHost, Answer> answers = ask(new LinkedHashSet<>(dueByIndex.values()));
      dueByIndex.forEach((index, host) -> racks.set(index, rackFrom(answers, host)));
    }
    return racks.contains(null) ? null : racks;
  }

  /** A failed address is left to the next refresh, or each block that a failed client reads would cost a request. */
  private static boolean needsService(CachedHost host, long now) {
    return host.isExpired(now) || (host.rack() == null && !host.isAddress());
  }

  /**
   * Whether to ask again before a DataNode is given this rack to keep. An address that has a rack is never in doubt:
   * most are clients, whose lookups cannot afford {@link #isDataNodeRegistering}.
   */
  private boolean isInDoubt(CachedHost host) {
    return (host.isAddress() ? host.rack() == null : !host.isConfirmed()) && !resolver.isPaused();
  }

  /** Hadoop tells a mapping nothing about why it asks. Reading the stack takes microseconds. */
  private static boolean isDataNodeRegistering() {
    return Arrays.stream(new Throwable().getStackTrace()).anyMatch(at -> at.getMethodName().equals("registerDatanode"));
  }

  private static String rackFrom(Map<CachedHost, Answer> answers, CachedHost host) {
    Answer answer = answers.containsKey(host) ? answers.get(host) : host.lastGood();
    return answer == null ? null : answer.rack;
  }

  private Map<CachedHost, Answer> ask(Set<CachedHost> hosts) {
    refresher.keepFresh(hosts);
    long startedAt = System.nanoTime();
    Map<CachedHost, Answer> answers = resolver.lookUp(hosts);
    if (answers.size() < hosts.size() && System.nanoTime() - startedAt > SLOW_FAILURE_NANOS && !resolver.isPaused()) {
      // Go on waiting in the background, so that the answer is there when the host is next looked up.
      refresher.refreshSoon(hosts.stream().filter(host -> !answers.containsKey(host)).collect(Collectors.toList()));
    }
    return answers;
  }
}
