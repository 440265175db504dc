package dev.dayclose.testkit;

import com.sun.jna.NativeLibrary;
import com.sun.jna.Pointer;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;

/** The child JVM that hosts the embedded engine. It ends when its standard input does, however the parent ended. */
final class EngineProcess {
    // The engine serves HTTP only while a query of its own runs.
    private static final String SERVE = "SYSTEM START LISTEN HTTP;"
            + " SELECT sleep(1) FROM system.numbers SETTINGS max_block_size = 1, max_threads = 1 FORMAT Null";

    private EngineProcess() {}

    public static void main(String[] arguments) throws IOException {
        NativeLibrary engine = NativeLibrary.getInstance(arguments[0]);
        Path home = Path.of(arguments[1]);
        new Thread(() -> serve(engine, home)).start();
        System.in.transferTo(OutputStream.nullOutputStream());
        Scratch.delete(home);
        exit(0);
    }

    private static void serve(NativeLibrary engine, Path home) {
        String[] command = {
            "clickhouse",
            "--path=" + home.resolve("data"),
            "--config-file=" + home.resolve("config.xml"),
            "--query=" + SERVE
        };
        try {
            engine.getFunction("chdb_set_signal_handlers_enabled").invokeVoid(new Object[] {0});
            Pointer result =
                    engine.getFunction("chdb_query_cmdline").invokePointer(new Object[] {command.length, command});
            System.err.println(engine.getFunction("chdb_result_error").invokeString(new Object[] {result}, false));
        } finally {
            exit(1);
        }
    }

    /** An ordinary exit runs the engine's destructors under its live threads, which crashes. */
    private static void exit(int status) {
        NativeLibrary.getProcess().getFunction("_exit").invokeVoid(new Object[] {status});
    }
}
