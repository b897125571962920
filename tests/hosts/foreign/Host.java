import java.util.concurrent.atomic.AtomicInteger;

/** The JVM needs SIGSEGV and SIGFPE for its own exceptions, and must keep both beside wzc. */
public class Host {
  static final AtomicInteger recovered = new AtomicInteger();
  static int[] nowhere;
  static int zero;

  static native void manyTraps();

  static int recurse() {
    return recurse() + 1;
  }

  static void fault(Runnable body) {
    try {
      body.run();
    } catch (NullPointerException | ArithmeticException | StackOverflowError expected) {
      recovered.incrementAndGet();
    }
  }

  static void work() {
    for (int round = 0; round < 2; round++) {
      manyTraps();
      fault(() -> nowhere[0] = 1);
      fault(() -> zero = 1 / zero);
      fault(Host::recurse);
      System.gc();
    }
  }

  public static void main(String[] arguments) throws InterruptedException {
    System.loadLibrary("traps");
    Thread[] workers = new Thread[3];
    for (int n = 0; n < workers.length; n++) {
      workers[n] = new Thread(null, Host::work, "worker", 256 << 10);
      workers[n].start();
    }
    work();
    for (Thread worker : workers) worker.join();
    System.out.println("Java recovered from " + recovered + " faults of its own");
  }
}
