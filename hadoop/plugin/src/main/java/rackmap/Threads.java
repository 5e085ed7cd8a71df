package rackmap;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;

/** The plugin's threads, shared by all its instances. They are daemons, and end after a minute without work. */
final class Threads {
  static final ExecutorService NETWORK = Executors.newCachedThreadPool(daemons("rackmap-network"));
  static final ScheduledExecutorService TIMER = singleThread("rackmap-timer");
  static final ExecutorService DISK = singleThread("rackmap-disk");

  private Threads() {}

  private static ScheduledExecutorService singleThread(String name) {
    ScheduledThreadPoolExecutor executor = new ScheduledThreadPoolExecutor(1, daemons(name));
    executor.setKeepAliveTime(1, TimeUnit.MINUTES);
    executor.allowCoreThreadTimeOut(true);
    return executor;
  }

  private static ThreadFactory daemons(String name) {
    return task -> {
      Thread thread = new Thread(task, name);
      thread.setDaemon(true);
      return thread;
    };
  }
}
