package dev.dayclose.recon.schema;

import dev.dayclose.core.catalog.Catalog;
import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.catalog.TimeOptions;
import dev.dayclose.core.catalog.View;
import dev.dayclose.core.catalog.Volatility;
import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.reason.SchemaLimit;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Builds the model of a detail table: finds its reports and the other tables that feed them, and has each report analysed. */
public final class Discovery {
    private final Statements server;
    private final ViewGraph graph;
    private final Function<Table, DetailOptions> options;
    private final Map<TableName, DetailTable> details = new LinkedHashMap<>();
    private @Nullable Volatility volatility;

    /** What to do with a view that reads a JOIN, a dictionary or another table. */
    public enum OutsideInput {
        HOLD,
        ACCEPT
    }

    /** What the user says about a detail table: its time, and the value of {@code --row-id}. */
    public record DetailOptions(TimeOptions time, List<String> rowId) {}

    public Discovery(Statements server, Catalog catalog, Function<Table, DetailOptions> options) {
        this.server = server;
        this.graph = new ViewGraph(catalog);
        this.options = options;
    }

    /** {@code outsideInput} is null to leave the views unread, for a command that compares nothing. */
    public TableModel model(Table named, Predicate<TableName> wanted, @Nullable OutsideInput outsideInput) {
        detail(named);
        List<ReportModel> reports = new ArrayList<>();
        for (TableName name : graph.below(named.name())) {
            // A Null table stores nothing. It only passes blocks on to further views.
            if (wanted.test(name)
                    && graph.catalog()
                            .table(name)
                            .filter(table -> table.engine().equals("Null"))
                            .isEmpty()) {
                List<ViewGraph.Path> paths = graph.paths(name, named.name());
                reports.add(
                        outsideInput == null
                                ? outline(name, paths)
                                : new ReportAnalysis(this, graph.label(name), outsideInput).of(paths));
            }
        }
        return new TableModel(
                List.copyOf(details.values()),
                reports,
                graph.refreshableOver(named.name()).stream().map(View::name).toList());
    }

    private ReportModel outline(TableName report, List<ViewGraph.Path> paths) {
        Blockers blockers = new Blockers(report);
        paths.forEach(path -> blockers.check(() -> source(path)));
        return new ReportModel(graph.label(report), null, blockers.all(), false);
    }

    /** The detail table at which a path starts. Fails with {@link BlockedException} if it has none whose rows can be read. */
    DetailTable source(ViewGraph.Path path) {
        View first = path.views().get(0);
        if (graph.catalog().isRefreshable(first)) {
            throw new BlockedException(SchemaLimit.REFRESHABLE_FEED, first.name());
        }
        Table table = Optional.ofNullable(path.source())
                .flatMap(graph.catalog()::table)
                .orElseThrow(
                        () -> new BlockedException(SchemaLimit.HIDDEN_SOURCE, graph.storedTarget(first), first.name()));
        DetailTable.unhandled(table).ifPresent(reason -> {
            throw new BlockedException(reason);
        });
        try {
            return detail(table);
        } catch (ConfigurationException e) {
            throw new BlockedException(new Reason.Quoted(String.valueOf(e.getMessage())));
        }
    }

    private DetailTable detail(Table table) {
        return details.computeIfAbsent(table.name(), name -> {
            DetailOptions own = options.apply(table);
            return DetailTable.read(server, table, own.time, own.rowId, graph.viewsWriting(name), this::volatility);
        });
    }

    Statements server() {
        return server;
    }

    ViewGraph graph() {
        return graph;
    }

    Volatility volatility() {
        if (volatility == null) {
            volatility = new Volatility(server);
        }
        return volatility;
    }
}
