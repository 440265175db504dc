package dev.dayclose.sql;

import dev.dayclose.core.catalog.TimeColumn;
import dev.dayclose.core.catalog.TimeOptions;
import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.guard.GuardedSinkBuilder;
import dev.dayclose.internal.encode.RowLayout;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.List;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.catalog.UniqueConstraint;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.sink.SinkV2Provider;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/** One Flink table as the target of an INSERT. */
final class DaycloseTableSink implements DynamicTableSink {
    private final Options options;
    private final ResolvedSchema schema;
    private final PlannerSettings planner;
    private final RowType rowType;
    private final List<String> primaryKey;

    /** What the query emits. The planner does not say when it loads a compiled plan. */
    private @Nullable ChangelogMode changes;

    DaycloseTableSink(Options options, ResolvedSchema schema, PlannerSettings planner) {
        this.options = options;
        this.schema = schema;
        this.planner = planner;
        this.rowType = (RowType) schema.toPhysicalRowDataType().getLogicalType();
        this.primaryKey = List.copyOf(
                schema.getPrimaryKey().map(UniqueConstraint::getColumns).orElse(List.of()));
    }

    /** It asks for an update's old row too, which shows where the row was stored. */
    @Override
    public ChangelogMode getChangelogMode(ChangelogMode requested) {
        // The planner's first call gives the query's own changes. Later ones may only ask what the sink could take.
        changes = changes == null ? requested : changes;
        if (changes.containsOnly(RowKind.INSERT)) {
            return ChangelogMode.insertOnly();
        }
        if (primaryKey.isEmpty()) {
            throw new ValidationException("This query updates or deletes rows that it has emitted, but the table takes"
                    + " only inserts, since it has no PRIMARY KEY in Flink. Declare PRIMARY KEY (...) NOT ENFORCED, and"
                    + " write into a ReplacingMergeTree with a version and is_deleted. Or aggregate over windows.");
        }
        planner.requireEveryChangeToArrive();
        return ChangelogMode.all();
    }

    @Override
    public SinkRuntimeProvider getSinkRuntimeProvider(Context context) {
        GuardedSinkBuilder<RowData> builder = options.builder();
        return SinkV2Provider.of(
                TargetTable.ask(options, table -> sink(builder, table, written(context))),
                options.values().get(FactoryUtil.SINK_PARALLELISM));
    }

    /**
     * The columns that the INSERT lists. Flink numbers them among all declared columns, and fills the others with nulls.
     * Leaving those out gives them their defaults.
     */
    private List<String> written(Context context) {
        return context.getTargetColumns()
                .filter(paths -> paths.length > 0)
                .map(paths -> Arrays.stream(paths)
                        .map(path -> schema.getColumnNames().get(path[0]))
                        .distinct()
                        .toList())
                .orElseGet(() -> List.copyOf(rowType.getFieldNames()));
    }

    private Sink<RowData> sink(GuardedSinkBuilder<RowData> builder, TargetTable table, List<String> columns) {
        String mark = deleteMark(table, columns);
        RowLayout layout = table.layout(new SqlFormat(rowType, columns, List.of(), null, null));
        EventTimeColumn eventTime = eventTime(builder, table, columns, layout);
        builder.setRowFormat(new SqlFormat(
                rowType,
                columns,
                mark == null ? List.of() : primaryKey,
                mark == null || columns.contains(mark) ? null : mark,
                eventTime));
        return options.values().get(Options.GUARANTEE) == DeliveryGuarantee.EXACTLY_ONCE
                ? builder.buildExactlyOnce()
                : builder.buildAtLeastOnce();
    }

    /** Null if the rows are written as plain inserts. A query that only inserts may write any table, with or without a key. */
    private @Nullable String deleteMark(TargetTable table, List<String> columns) {
        if (primaryKey.isEmpty() || (changes != null && changes.containsOnly(RowKind.INSERT))) {
            return null;
        }
        try {
            return table.changeLog(columns, primaryKey).deleteMark();
        } catch (ConfigurationException e) {
            if (changes != null) {
                throw e;
            }
            return null;
        }
    }

    /** Gives it to the builder too. Null for a table without a time. */
    private @Nullable EventTimeColumn eventTime(
            GuardedSinkBuilder<RowData> builder, TargetTable table, List<String> columns, RowLayout layout) {
        String column = options.values().get(Options.EVENT_TIME);
        if (column == null) {
            return null;
        }
        if (!columns.contains(column)) {
            throw new ValidationException("The option '" + Options.EVENT_TIME.key() + "' is '" + column
                    + "', which is not among the columns that are written: " + String.join(", ", columns) + ".");
        }
        ZoneId zone = layout.slots().get(columns.indexOf(column)).type().zone();
        TimeColumn days;
        try {
            days = table.time(options.time());
        } catch (ConfigurationException e) {
            if (options.time().column() != null) {
                throw e;
            }
            // The table's keys show no time, so the event time decides a row's day.
            days = table.time(new TimeOptions(column, options.time().zone()));
            builder.setTimeColumn(column);
        }
        EventTimeColumn eventTime = EventTimeColumn.of(rowType, column, zone, days, planner.zone());
        builder.setEventTime(eventTime);
        return eventTime;
    }

    @Override
    public DynamicTableSink copy() {
        DaycloseTableSink copy = new DaycloseTableSink(options, schema, planner);
        copy.changes = changes;
        return copy;
    }

    @Override
    public String asSummaryString() {
        return "Dayclose";
    }
}
