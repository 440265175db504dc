package dev.dayclose.internal.encode;

import static java.util.stream.Collectors.joining;

import dev.dayclose.core.catalog.Column;
import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.internal.types.ColumnType;
import dev.dayclose.internal.types.ColumnTypes;
import dev.dayclose.internal.types.Containers;
import dev.dayclose.internal.types.Misfit;
import dev.dayclose.internal.types.RowText;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The columns that a sink writes, in the order of its rows' fields. */
public record RowLayout(Target target, List<Slot> slots) {
    private static final int LONGEST_TYPE = 200;

    /**
     * Where one field goes.
     *
     * @param columns one, or those of a Nested structure
     * @param onShards the same in each local table behind a Distributed one that declares it otherwise
     */
    public record Slot(Table table, String name, List<Column> columns, ColumnType type, List<Slot> onShards) {
        boolean isNested() {
            return !columns.get(0).name().equals(name);
        }

        /** A sentence that says what is wrong with a value or a field for this column. */
        String explain(String problem) {
            String declared = isNested()
                    ? "Nested" + type.elements().get(0).fieldNames()
                    : columns.get(0).type();
            return "Column " + Sql.display(name) + " of " + table.name() + " is "
                    + RowText.abbreviate(declared, LONGEST_TYPE) + ": " + problem + ".";
        }

        BadValueException badValue(String problem) {
            return new BadValueException(name, explain(problem));
        }

        private List<String> declaredTypes() {
            return columns.stream().map(Column::type).toList();
        }
    }

    /** Fails with a {@link ConfigurationException} that names every field that cannot be written. */
    static RowLayout of(Target target, List<? extends RowField<?>> fields) {
        List<Slot> slots = new ArrayList<>();
        List<String> problems = new ArrayList<>();
        Set<Column> written = new HashSet<>();
        for (RowField<?> field : fields) {
            try {
                Slot slot = slot(target, field.column());
                Stream.concat(Stream.of(slot), slot.onShards().stream()).forEach(each -> requireFit(field, each));
                if (!slot.columns().stream().allMatch(written::add)) {
                    problems.add("Two fields go into the column " + Sql.display(slot.name()) + ". Remove one.");
                }
                slots.add(slot);
            } catch (ConfigurationException e) {
                problems.add(String.valueOf(e.getMessage()));
            }
        }
        if (!problems.isEmpty()) {
            throw new ConfigurationException(
                    "Dayclose cannot write " + target.table().name() + ". " + String.join(" ", problems));
        }
        return new RowLayout(target, List.copyOf(slots));
    }

    private static void requireFit(RowField<?> field, Slot slot) {
        try {
            field.mismatch(slot.type()).ifPresent(problem -> {
                throw new Misfit(problem);
            });
        } catch (Misfit e) {
            throw new ConfigurationException(slot.explain(e.getMessage()));
        }
    }

    private static Slot slot(Target target, String name) {
        ColumnTypes types = new ColumnTypes(target.serverZone());
        Slot slot = slot(types, target.table(), name, "It");
        if (!slot.columns().get(0).isInsertable()) {
            throw new ConfigurationException("Column " + Sql.display(name) + " is "
                    + slot.columns().get(0).defaultKind() + ", so the server computes it. Leave it out.");
        }
        Set<List<String>> seen = new HashSet<>(Set.of(slot.declaredTypes()));
        List<Slot> onShards = target.onShards().stream()
                .filter(local -> slot.columns().get(0).isStored())
                .map(local -> slot(types, local, name, "Its local table " + local.name()))
                .filter(local -> seen.add(local.declaredTypes()))
                .toList();
        return new Slot(slot.table(), name, slot.columns(), slot.type(), onShards);
    }

    /** A message calls the table {@code subject}. */
    private static Slot slot(ColumnTypes types, Table table, String name, String subject) {
        Column column = table.column(name).orElse(null);
        if (column != null) {
            return new Slot(table, name, List.of(column), typeOf(types, column), List.of());
        }
        List<Column> arrays = table.columns().stream()
                .filter(each -> each.isInsertable() && name.equals(structureOf(each)))
                .toList();
        if (arrays.isEmpty()) {
            throw new ConfigurationException(subject + " has no column " + Sql.display(name) + ". Its columns are: "
                    + display(table.columnNames()) + ".");
        }
        ColumnType rows = Containers.nested(
                arrays.stream()
                        .map(array -> typeOf(types, array).elements().get(0))
                        .toList(),
                arrays.stream()
                        .map(array -> array.name().substring(name.length() + 1))
                        .toList());
        return new Slot(table, name, arrays, rows, List.of());
    }

    private static ColumnType typeOf(ColumnTypes types, Column column) {
        try {
            return types.parse(column.type());
        } catch (Misfit e) {
            throw new ConfigurationException("Column " + Sql.display(column.name()) + " is " + column.type() + ", and "
                    + e.getMessage() + ". Leave it out, and fill it by a DEFAULT expression over another column.");
        }
    }

    /** The server takes all arrays whose names agree up to the first dot for one Nested structure. Empty for other columns. */
    private static String structureOf(Column column) {
        int dot = column.name().indexOf('.');
        return dot > 0 && dot < column.name().length() - 1 && column.type().startsWith("Array(")
                ? column.name().substring(0, dot)
                : "";
    }

    /** Those of the columns and of the Nested structures. */
    static List<String> writableNames(Table table) {
        return table.columns().stream()
                .flatMap(column -> Stream.of(structureOf(column), column.name()))
                .filter(name -> !name.isEmpty())
                .distinct()
                .toList();
    }

    static String display(Collection<String> names) {
        return names.stream().map(Sql::display).collect(joining(", "));
    }

    /** For each Nested structure whose arrays are separate fields, their positions. They need one length in a row. */
    List<List<Integer>> arraysOfOneLength() {
        if (target.local()
                .settings()
                .map(own -> own.get("share_nested_offsets"))
                .filter(Set.of("0", "false")::contains)
                .isPresent()) {
            return List.of();
        }
        Map<String, List<Integer>> structures = new LinkedHashMap<>();
        for (int i = 0; i < slots.size(); i++) {
            structures
                    .computeIfAbsent(structureOf(slots.get(i).columns().get(0)), structure -> new ArrayList<>())
                    .add(i);
        }
        structures.remove("");
        return structures.values().stream().filter(arrays -> arrays.size() > 1).toList();
    }

    /** The columns of a row that omits these fields. */
    public List<Column> columnsWithout(BitSet omitted) {
        return IntStream.range(0, slots.size())
                .filter(position -> !omitted.get(position))
                .boxed()
                .flatMap(position -> slots.get(position).columns().stream())
                .toList();
    }

    /** The positions of those of the columns that are written. */
    int[] positionsOf(Collection<String> columns) {
        return IntStream.range(0, slots.size())
                .filter(position ->
                        slots.get(position).columns().stream().map(Column::name).anyMatch(columns::contains))
                .toArray();
    }

    public boolean hasDefaults() {
        return columnsWithout(new BitSet()).stream()
                .anyMatch(column -> !column.defaultExpression().isEmpty());
    }

    /** The positions of fields in which all rows of one sorting key are equal, whichever defaults they take. */
    public int[] keyPositions() {
        return IntStream.of(positionsOf(target.plainSortingColumns()))
                .filter(position ->
                        slots.get(position).columns().get(0).defaultExpression().isEmpty())
                .toArray();
    }
}
