package rackmap;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** The names that have been looked up, within a limit on their number and length. */
final class HostCache {
  /** Every HDFS client is looked up, so new names keep coming. This many fit in one request. */
  private static final int MAX_HOSTS = Service.MAX_REQUEST_HOSTS;
  private static final int HOSTS_AFTER_EVICTION = MAX_HOSTS / 10 * 9;

  private final Map<String, CachedHost> hosts = new ConcurrentHashMap<>();
  private final AtomicLong sequence = new AtomicLong();
  private final LastGoodCopy copy;
  private volatile long recentTime = System.nanoTime();

  HostCache(LastGoodCopy copy) {
    this.copy = copy;
  }

  /** When the last refresh or request began. Reading the clock would take as long as the rest of a lookup. */
  long recentTime() {
    return recentTime;
  }

  /** Reads the clock, and sets {@link #recentTime} by it. */
  long updateTime() {
    long now = System.nanoTime();
    recentTime = now;
    return now;
  }

  /** The name's entry, marked as used. A new entry has expired already. */
  CachedHost use(String name) {
    CachedHost host = hosts.get(name);
    if (host == null) return add(new CachedHost(name, copy, recentTime));
    host.markUsed(recentTime);
    return host;
  }

  List<CachedHost> all() {
    return new ArrayList<>(hosts.values());
  }

  /** Numbers a request or a reload: see {@link CachedHost}. */
  long nextSequence() {
    return sequence.incrementAndGet();
  }

  void expire(Collection<String> names) {
    long reload = nextSequence();
    for (String name : names) {
      CachedHost host = hosts.get(name);
      if (host != null) host.expire(reload);
    }
  }

  void expireAll() {
    expire(hosts.keySet());
  }

  void evictUnusedSince(long time) {
    hosts.values().removeIf(host -> host.usedAt() - time < 0);
  }

  private CachedHost add(CachedHost host) {
    if (host.name.length() > Service.MAX_NAME_LENGTH) return host;
    if (hosts.size() >= MAX_HOSTS) evictLeastRecentlyUsed();
    CachedHost earlier = hosts.putIfAbsent(host.name, host);
    return earlier == null ? host : earlier;
  }

  /** Evicts many at once, so that the sort is seldom needed. */
  private synchronized void evictLeastRecentlyUsed() {
    if (hosts.size() < MAX_HOSTS) return;
    long now = System.nanoTime();
    long[] idleTimes = hosts.values().stream().mapToLong(host -> now - host.usedAt()).sorted().toArray();
    if (idleTimes.length <= HOSTS_AFTER_EVICTION) return;
    long cutoff = now - idleTimes[HOSTS_AFTER_EVICTION];
    evictUnusedSince(cutoff);
    hosts.values().removeIf(host -> host.usedAt() == cutoff && hosts.size() > HOSTS_AFTER_EVICTION);
  }
}
