package dev.dayclose.recon.cli;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.result.RepairMethod;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Options that mean the same in several commands. */
final class SharedOptions {
    private SharedOptions() {}

    static final class Output {
        @Option(
                names = "--format",
                paramLabel = "table|json",
                defaultValue = "table",
                description = "Default: ${DEFAULT-VALUE}.")
        Format format;
    }

    static final class Page {
        @Option(names = "--html", paramLabel = "FILE", description = "Write a self-contained page.")
        @Nullable
        Path file;
    }

    static final class Method {
        @Option(
                names = "--method",
                paramLabel = "update|replace-partition",
                defaultValue = "update",
                description =
                        "How drift is repaired: by a mutation, or by replacing closed partitions. Default: ${DEFAULT-VALUE}.")
        private RepairMethod method;

        RepairMethod value() {
            return method;
        }
    }

    /** When a day is closed. */
    static final class Closing {
        @Option(
                names = "--close-after",
                paramLabel = "TIME",
                description =
                        "For a table that no guarded sink writes: a day closes this long after its end, once it has settled.")
        @Nullable
        Duration after;

        @Option(
                names = "--settle",
                paramLabel = "TIME",
                defaultValue = "10m",
                description = "A day stays open this long after a write. Default: ${DEFAULT-VALUE}.")
        Duration settle;
    }

    /** Definitions of views, given in files. */
    static final class ViewSql {
        @Option(
                names = "--view-sql",
                paramLabel = "DB.VIEW=FILE",
                description = "The view's definition, where the server hides it. Repeatable.")
        private Map<TableName, Path> files = new LinkedHashMap<>();

        Map<TableName, String> read() {
            Map<TableName, String> views = new HashMap<>();
            files.forEach((view, file) -> views.put(view, Values.file("--view-sql", file)));
            return views;
        }
    }
}
