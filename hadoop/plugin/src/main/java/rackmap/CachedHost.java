package rackmap;

import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;

/**
 * What is known of one name. Lookups read it without a lock. Times are from {@link System#nanoTime}.
 *
 * <p>Requests and reloads are numbered as they start. A result is ignored if a later request has been answered, or a
 * reload has come since, so a slow reply cannot bring back an old rack.
 */
final class CachedHost {
  private static final Pattern ADDRESS = Pattern.compile("\\d{1,3}(\\.\\d{1,3}){3}|.*:.*:.*");
  /** An expiry is set well in the past, as another thread may have read the clock a while ago. */
  private static final long LONG_AGO_NANOS = TimeUnit.DAYS.toNanos(1);

  final String name;
  private final LastGoodCopy copy;

  /** The rack to give out, or null if the host has failed. */
  private volatile String rack;
  private volatile long expiresAt;
  private volatile long usedAt;
  private volatile Answer lastAnswer;
  private volatile boolean isConfirmed;
  /** Null until needed: matching every new name would slow down a first lookup of thousands. */
  private Boolean isAddress;
  private long latestSequence;

  CachedHost(String name, LastGoodCopy copy, long now) {
    this.name = name;
    this.copy = copy;
    expiresAt = now - LONG_AGO_NANOS;
    usedAt = now;
  }

  String rack() {
    return rack;
  }

  boolean isExpired(long now) {
    return now - expiresAt >= 0;
  }

  /** Whether the service found the host when it was last asked, so the rack is neither the fallback nor a copy. */
  boolean isConfirmed() {
    return isConfirmed;
  }

  boolean isAddress() {
    if (isAddress == null) isAddress = ADDRESS.matcher(name).matches();
    return isAddress;
  }

  /** Null if memory has no answer yet. */
  Answer lastAnswer() {
    return lastAnswer;
  }

  /** The last answer, of any age, if the host was found. Reads the disk if memory has no answer. */
  Answer lastGood() {
    Answer last = lastAnswer;
    if (last == null) return copy.read(name);
    return last.isFound ? last : null;
  }

  long usedAt() {
    return usedAt;
  }

  void markUsed(long now) {
    // Writing on every lookup would make the NameNode's threads contend for this field.
    if (usedAt != now) usedAt = now;
  }

  synchronized void recordAnswer(Answer answer, long sequence, long newExpiry) {
    if (sequence < latestSequence) return;
    latestSequence = sequence;
    if (!answer.isSameAs(lastAnswer)) copy.saveLater(name, answer);
    lastAnswer = answer;
    rack = answer.rack;
    isConfirmed = answer.isFound;
    expiresAt = newExpiry;
  }

  /** A found host keeps its rack. An unknown one loses the fallback rack, as it may have been added to the map. */
  synchronized void recordFailure(long sequence, long newExpiry) {
    if (sequence <= latestSequence) return;
    Answer lastGood = lastGood();
    if (lastGood != null) lastAnswer = lastGood;
    rack = lastGood == null ? null : lastGood.rack;
    isConfirmed = false;
    expiresAt = newExpiry;
  }

  synchronized void expire(long sequence) {
    latestSequence = Math.max(latestSequence, sequence);
    expiresAt = System.nanoTime() - LONG_AGO_NANOS;
  }
}
