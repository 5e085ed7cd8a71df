package rackmap;

import java.io.IOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Asks the service by name and then by address, within a deadline, and leaves it alone after an outage. */
final class Resolver {
  /** The NameNode holds a lock while it waits. */
  static final int DEADLINE_MILLIS = 3_000;

  private static final long PAUSE_NANOS = TimeUnit.SECONDS.toNanos(30);
  private static final Logger LOG = LoggerFactory.getLogger(Resolver.class);

  /** Socket timeouts bound neither DNS nor a reply that trickles, so the caller waits on another thread. */
  private static final ExecutorService THREADS = Executors.newCachedThreadPool(task -> {
    Thread thread = new Thread(task, "rackmap-resolver");
    thread.setDaemon(true);
    return thread;
  });

  private final Service service;
  private final AnswerCache cache;
  private volatile long pausedUntil = System.nanoTime();

  Resolver(Service service, AnswerCache cache) {
    this.service = service;
    this.cache = cache;
  }

  /** The answers that came in time. A name that is left out has failed. */
  Map<String, Answer> ask(List<String> names) {
    Map<String, Answer> answers = new ConcurrentHashMap<>();
    if (names.isEmpty() || System.nanoTime() - pausedUntil < 0) return answers;
    Future<?> call = THREADS.submit(() -> {
      askByNameThenAddress(names, answers);
      return null;
    });
    try {
      call.get(DEADLINE_MILLIS, TimeUnit.MILLISECONDS);
    } catch (TimeoutException e) {
      pause("no answer from the service or from DNS in " + DEADLINE_MILLIS + " ms");
    } catch (ExecutionException e) {
      if (e.getCause() instanceof Service.HostsFailedException) LOG.warn("rackmap: " + e.getCause().getMessage());
      else pause(e.getCause().toString());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    call.cancel(true);
    return new HashMap<>(answers);
  }

  private void pause(String cause) {
    pausedUntil = System.nanoTime() + PAUSE_NANOS;
    LOG.warn("rackmap: answering from the last good copy for 30 s after: " + cause);
  }

  private void askByNameThenAddress(List<String> names, Map<String, Answer> answers) throws IOException {
    List<Answer> byName = service.resolve(names);
    for (int i = 0; i < names.size(); i++) {
      if (byName.get(i).isFound()) answers.put(names.get(i), byName.get(i));
    }
    List<String> retried = new ArrayList<>();
    List<String> addresses = new ArrayList<>();
    for (int i = 0; i < names.size(); i++) {
      if (Thread.currentThread().isInterrupted()) return;
      if (byName.get(i).isFound()) continue;
      String name = names.get(i);
      String address = addressOf(name);
      if (address.equals(name)) {
        answers.put(name, byName.get(i));
      } else {
        retried.add(name);
        addresses.add(address);
      }
    }
    if (retried.isEmpty()) return;
    List<Answer> byAddress = service.resolve(addresses);
    for (int i = 0; i < retried.size(); i++) answers.put(retried.get(i), byAddress.get(i));
  }

  /** The name itself if it has no address. */
  private String addressOf(String name) {
    try {
      // Java takes the empty name for the loopback address.
      return name.isEmpty() ? name : InetAddress.getByName(name).getHostAddress();
    } catch (UnknownHostException e) {
      // Java reports a DNS outage in this way too, and that must not turn a found host into an unknown one.
      Answer last = cache.lastGood(name);
      return last == null ? name : last.foundAs;
    }
  }
}
