package rackmap;

import java.util.Objects;

/** What the service said of one name. */
final class Answer {
  final String rack;
  /** The name or address under which the host was found; null if it is unknown and the rack is the fallback. */
  final String foundAs;

  Answer(String rack, String foundAs) {
    this.rack = rack;
    this.foundAs = foundAs;
  }

  boolean isFound() {
    return foundAs != null;
  }

  boolean isSameAs(Answer other) {
    return other != null && rack.equals(other.rack) && Objects.equals(foundAs, other.foundAs);
  }
}
