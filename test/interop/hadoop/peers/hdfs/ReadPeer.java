/** Reads {@code TYPE HEX} lines with Hadoop's classes, and prints each outcome in the shape of the vectors. */
public class ReadPeer {
  public static void main(String[] args) throws Exception {
    Vectors.defineTypes();
    Lines.serve(words ->
        Vectors.json(Vectors.decode(Vectors.TYPES.get(words.get(0)), Vectors.HEX.parseHex(words.get(1)))));
  }
}
