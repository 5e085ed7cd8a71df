package rackmap;

/** The service's answer for one host. A failed host has none. */
final class Answer {
  /** The host is unknown, and the fallback rack may have the wrong depth: the service has seen no rack yet. */
  static final Answer GUESSED = new Answer("", false, "");

  /** The fallback rack if the host is not found. */
  final String rack;
  final boolean isFound;
  /** The name or address that the service was asked about. */
  final String askedAs;

  Answer(String rack, boolean isFound, String askedAs) {
    this.rack = rack;
    this.isFound = isFound;
    this.askedAs = askedAs;
  }

  boolean isSameAs(Answer other) {
    return other != null && isFound == other.isFound && rack.equals(other.rack) && askedAs.equals(other.askedAs);
  }
}
