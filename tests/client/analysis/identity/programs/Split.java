// Spends four fifths of its time under heavy, and the rest under light. The compiler inlines both.
public class Split {
  static long value;

  static void step() {
    long next = value;
    for (int index = 0; index < 20000; index++) {
      next = next * 6364136223846793005L + (next >>> 33);
    }
    value = next + 1;
  }

  static void heavy() {
    for (int index = 0; index < 4; index++) step();
  }

  static void light() {
    step();
  }

  public static void main(String[] arguments) {
    System.out.println("started");
    for (long start = System.nanoTime(); System.nanoTime() - start < 2_500_000_000L;) {
      heavy();
      light();
    }
  }
}
