package rackmap;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Asks the service about hosts, by name and then by address, and records each answer or failure in the cache. */
final class Resolver {
  private static final Logger LOG = LoggerFactory.getLogger(Resolver.class);
  /** The NameNode holds a lock while it waits. */
  private static final long LOOKUP_TIMEOUT_NANOS = SECONDS.toNanos(3);
  /** Nobody waits for a refresh, so it can give a slow source more time. */
  private static final long REFRESH_TIMEOUT_NANOS = SECONDS.toNanos(11);
  private static final long TIMER_SLACK_NANOS = SECONDS.toNanos(1);
  private static final int PAUSE_SECONDS = 30;
  /** Kept back from a timeout, for a request and its reply to travel. */
  private static final long ROUND_TRIP_NANOS = MILLISECONDS.toNanos(500);

  private final Service service;
  private final HostCache cache;
  private final long hostLifetimeNanos;
  private volatile long pausedUntil = System.nanoTime();

  Resolver(Service service, HostCache cache, long refreshIntervalNanos) {
    this.service = service;
    this.cache = cache;
    // By this age the next refresh has ended, unless the JVM itself was paused.
    hostLifetimeNanos = refreshIntervalNanos + REFRESH_TIMEOUT_NANOS + TIMER_SLACK_NANOS;
  }

  /** True from an outage until the service next replies, or for 30 s. Lookups do not wait for it meanwhile. */
  boolean isPaused() {
    return System.nanoTime() - pausedUntil < 0;
  }

  /** The answers that came in time. A host that is left out has failed. */
  Map<CachedHost, Answer> lookUp(Collection<CachedHost> hosts) {
    if (!isPaused()) return ask(hosts, LOOKUP_TIMEOUT_NANOS, this::pause);
    long sequence = cache.nextSequence();
    for (CachedHost host : hosts) host.recordFailure(sequence, expiry());
    return Collections.emptyMap();
  }

  /** Runs during a pause too. An error starts none, as the service may have refused this request for its size. */
  void refresh(Collection<CachedHost> hosts) {
    ask(hosts, REFRESH_TIMEOUT_NANOS, cause -> LOG.warn("rackmap: a refresh failed: " + cause));
  }

  private Map<CachedHost, Answer> ask(Collection<CachedHost> hosts, long timeoutNanos, Consumer<String> onError) {
    Attempt attempt = new Attempt(hosts, timeoutNanos, onError);
    // Socket timeouts bound neither DNS nor a reply that trickles, so the work is done on another thread.
    Threads.NETWORK.execute(attempt);
    try {
      if (!attempt.ended.await(timeoutNanos, NANOSECONDS)) {
        if (attempt.hasServiceReplied) LOG.warn("rackmap: ran out of time while looking up hosts by their addresses");
        else pause("no reply in " + NANOSECONDS.toSeconds(timeoutNanos) + " s");
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    for (CachedHost host : hosts) {
      if (!attempt.answers.containsKey(host)) host.recordFailure(attempt.sequence, expiry());
    }
    return attempt.answers;
  }

  private long expiry() {
    return System.nanoTime() + hostLifetimeNanos;
  }

  private void pause(String cause) {
    if (!isPaused()) LOG.warn("rackmap: answering from the last good copy until the service is back: " + cause);
    pausedUntil = System.nanoTime() + SECONDS.toNanos(PAUSE_SECONDS);
  }

  /** One request, and a second if DNS gives an address that the first did not cover. */
  private final class Attempt implements Runnable {
    final long sequence = cache.nextSequence();
    final Map<CachedHost, Answer> answers = new ConcurrentHashMap<>();
    final CountDownLatch ended = new CountDownLatch(1);
    volatile boolean hasServiceReplied;

    private final Collection<CachedHost> hosts;
    private final long sendBy;
    private final Consumer<String> onError;
    /** By name or address, as {@link Service#resolve} gives them. */
    private final Map<String, Answer> received = new HashMap<>();

    Attempt(Collection<CachedHost> hosts, long timeoutNanos, Consumer<String> onError) {
      this.hosts = hosts;
      this.onError = onError;
      sendBy = System.nanoTime() + timeoutNanos - ROUND_TRIP_NANOS;
    }

    @Override
    public void run() {
      try {
        askByAddress(askByName());
      } catch (IOException | RuntimeException e) {
        onError.accept(e.toString());
      } finally {
        ended.countDown();
      }
    }

    /** Returns the hosts that the service does not know by name. Each host's last address goes in the same request. */
    private List<CachedHost> askByName() throws IOException {
      int waitSeconds = secondsLeft();
      Set<String> questions = new LinkedHashSet<>();
      for (CachedHost host : hosts) {
        questions.add(host.name);
        if (host.lastAnswer() != null) questions.add(host.lastAnswer().askedAs);
      }
      received.putAll(service.resolve(questions, waitSeconds));
      hasServiceReplied = true;
      pausedUntil = System.nanoTime();

      List<CachedHost> unlisted = new ArrayList<>();
      for (CachedHost host : hosts) {
        Answer byName = received.get(host.name);
        if (byName != null && !byName.isFound && !host.isAddress()) unlisted.add(host);
        else accept(host, byName);
      }
      return unlisted;
    }

    private void askByAddress(List<CachedHost> unlisted) throws IOException {
      // A host's last address stands until DNS gives another, so that slow DNS does not delay a move.
      for (CachedHost host : unlisted) {
        Answer last = host.lastAnswer();
        Answer byLastAddress = last == null ? null : received.get(last.askedAs);
        if (byLastAddress != null && byLastAddress.isFound) accept(host, byLastAddress);
      }
      // If there is not time for all, it must not be the same hosts that miss out at every refresh.
      Collections.shuffle(unlisted);
      Map<CachedHost, String> newAddresses = new HashMap<>();
      for (CachedHost host : unlisted) {
        if (System.nanoTime() - sendBy > 0) break;
        String address = addressOf(host);
        if (received.containsKey(address)) accept(host, received.get(address));
        else newAddresses.put(host, address);
      }
      received.putAll(service.resolve(new LinkedHashSet<>(newAddresses.values()), secondsLeft()));
      newAddresses.forEach((host, address) -> accept(host, received.get(address)));
    }

    private void accept(CachedHost host, Answer answer) {
      if (answer == null || answer == Answer.GUESSED) return;
      host.recordAnswer(answer, sequence, expiry());
      answers.put(host, answer);
    }

    private int secondsLeft() {
      return (int) Math.max(0, NANOSECONDS.toSeconds(sendBy - System.nanoTime()));
    }
  }

  /** The name itself if it has no address. */
  private static String addressOf(CachedHost host) {
    try {
      // Java takes the empty name for the loopback address.
      return host.name.isEmpty() ? host.name : InetAddress.getByName(host.name).getHostAddress();
    } catch (UnknownHostException e) {
      // Java reports a DNS outage in this way too, and that must not turn a found host into an unknown one.
      Answer lastGood = host.lastGood();
      return lastGood == null ? host.name : lastGood.askedAs;
    }
  }
}
