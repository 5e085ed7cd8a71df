package rackmap;

import java.lang.ref.WeakReference;
import java.util.Collection;
import java.util.concurrent.TimeUnit;

/** Asks about every cached host in the background, for as long as the mapping is in use. */
final class Refresher {
  /** About ten minutes. YARN and Spark ask once about each host, and would otherwise refresh for nothing. */
  private static final int INTERVALS_UNTIL_IDLE = 20;
  /** About two hours, so that the clients of an hourly job stay. */
  private static final int INTERVALS_UNTIL_EVICTION = 250;

  private enum State { NEW, RUNNING, IDLE }

  private final HostCache cache;
  private final Resolver resolver;
  private final long intervalNanos;
  private State state = State.NEW;

  Refresher(HostCache cache, Resolver resolver, long intervalNanos) {
    this.cache = cache;
    this.resolver = resolver;
    this.intervalNanos = intervalNanos;
  }

  /** Starts the refreshes if they are not running. Call it before asking about these hosts. */
  synchronized void keepFresh(Collection<CachedHost> hosts) {
    long now = cache.updateTime();
    for (CachedHost host : hosts) host.markUsed(now);
    // After an idle spell every host has expired, so a refresh at once saves a request for each.
    if (state != State.RUNNING) schedule(new WeakReference<>(this), state == State.IDLE ? 0 : intervalNanos);
    state = State.RUNNING;
  }

  void refreshSoon(Collection<CachedHost> hosts) {
    keepFresh(hosts);
    Threads.NETWORK.execute(() -> resolver.refresh(hosts));
  }

  /** Hadoop never closes a mapping. The weak reference lets a discarded one be collected, which ends its refreshes. */
  private static void schedule(WeakReference<Refresher> reference, long delayNanos) {
    Runnable refresh = () -> {
      Refresher refresher = reference.get();
      if (refresher != null) refresher.refreshAll();
    };
    Threads.TIMER.schedule(() -> Threads.NETWORK.execute(refresh), delayNanos, TimeUnit.NANOSECONDS);
  }

  private void refreshAll() {
    long startedAt = cache.updateTime();
    cache.evictUnusedSince(startedAt - INTERVALS_UNTIL_EVICTION * intervalNanos);
    if (stopIfIdle(startedAt)) return;
    try {
      resolver.refresh(cache.all());
    } finally {
      schedule(new WeakReference<>(this), startedAt + intervalNanos - System.nanoTime());
    }
  }

  /** Racks that are no longer refreshed must not be given out, so stopping expires them. */
  private synchronized boolean stopIfIdle(long now) {
    if (cache.all().stream().anyMatch(host -> now - host.usedAt() < INTERVALS_UNTIL_IDLE * intervalNanos)) return false;
    state = State.IDLE;
    cache.expireAll();
    return true;
  }
}
