import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.util.Arrays;
import java.util.List;

/** The peers' protocol: a line of words in, a line out. */
final class Lines {
  interface Handler {
    Object answer(List<String> words) throws Exception;
  }

  static void serve(Handler handler) throws Exception {
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    PrintStream out = new PrintStream(System.out, true, "UTF-8");
    // Keeps anything that Hadoop prints out of the answers.
    System.setOut(System.err);
    for (String line; (line = in.readLine()) != null; ) {
      out.println(handler.answer(Arrays.asList(line.split(" ", -1))));
    }
  }
}
