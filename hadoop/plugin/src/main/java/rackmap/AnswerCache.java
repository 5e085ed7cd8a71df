package rackmap;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Answers for 30 s, and found hosts' answers for use in an outage after that. */
final class AnswerCache {
  private static final long LIFE_NANOS = TimeUnit.SECONDS.toNanos(30);
  /** Clients are resolved too, so names keep coming. */
  private static final int MAX_ENTRIES = 100_000;

  private static final class Recent {
    final Answer answer;
    final long storedAt = System.nanoTime();

    Recent(Answer answer) {
      this.answer = answer;
    }
  }

  private final LastGoodCopy copy;
  private final Map<String, Recent> recent = new LinkedHashMap<String, Recent>(16, 0.75f, true) {
    @Override
    protected boolean removeEldestEntry(Map.Entry<String, Recent> eldest) {
      return size() > MAX_ENTRIES;
    }
  };

  AnswerCache(LastGoodCopy copy) {
    this.copy = copy;
  }

  synchronized Answer fresh(String name) {
    Recent entry = recent.get(name);
    return entry != null && System.nanoTime() - entry.storedAt < LIFE_NANOS ? entry.answer : null;
  }

  /** The last answer of any age, if the host was found. Never a fallback. */
  synchronized Answer lastGood(String name) {
    Recent entry = recent.get(name);
    if (entry == null) return copy.recall(name);
    return entry.answer.isFound() ? entry.answer : null;
  }

  synchronized void put(String name, Answer answer) {
    Recent previous = recent.put(name, new Recent(answer));
    if (previous == null || !answer.isSameAs(previous.answer)) copy.update(name, answer);
  }

  synchronized void drop(List<String> names) {
    names.forEach(recent::remove);
  }

  synchronized void dropAll() {
    recent.clear();
  }
}
