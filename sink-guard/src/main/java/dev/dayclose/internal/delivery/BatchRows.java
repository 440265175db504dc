package dev.dayclose.internal.delivery;

import static java.util.stream.Collectors.joining;

import dev.dayclose.core.catalog.Catalog;
import dev.dayclose.core.catalog.Column;
import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.client.Lz4Block;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.internal.batch.Batch;
import dev.dayclose.internal.batch.Payload;
import dev.dayclose.internal.batch.Rows;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The rows of one batch in the form that the server takes now: in the columns' present types, and without those that it
 * rejects. A batch that goes through as it is, as nearly all do, is never unpacked.
 */
final class BatchRows {
    private final Inserter inserter;
    private final Batch batch;
    private final byte[] packed;
    private final BitSet rejected = new BitSet();
    private @Nullable RowQueries unpacked;

    /** Null while they are those of the batch's header. */
    private @Nullable Map<String, String> newTypes;

    BatchRows(Inserter inserter, Batch batch, byte[] packed) {
        this.inserter = inserter;
        this.batch = batch;
        this.packed = packed;
    }

    /** The end of the rows from this position on that fit in that size. */
    int endWithin(int from, long size) {
        return from == 0 && Lz4Block.contentLength(packed, 0) <= size
                ? batch.rows()
                : queries().rows().endWithin(from, size);
    }

    long size(int from, int to) {
        return isWhole(from, to)
                ? Lz4Block.contentLength(packed, 0)
                : queries().rows().size(from, to);
    }

    /** What to upload for these rows; empty if all of them were rejected. */
    Optional<byte[]> packed(int from, int to) {
        if (isWhole(from, to) && rejected.isEmpty() && newTypes == null) {
            return Optional.of(packed);
        }
        List<Integer> positions = positions(from, to);
        if (positions.isEmpty()) {
            return Optional.empty();
        }
        Rows all = queries().rows();
        return Optional.of((newTypes == null
                        ? Rows.of(
                                all.columns(), positions.stream().map(all::row).toList())
                        : queries().convert(positions, newTypes))
                .pack());
    }

    /**
     * Adapts to what made the server refuse these rows, or throws if nothing can be done. The rows that remain keep their
     * token: a table that stored the refused insert has them all and drops the next, and any other table takes it.
     *
     * @param deadLetters inserts a batch of rejected rows, which is given with a name that follows from them
     */
    void adaptTo(ClickHouseException refusal, int from, int to, BiConsumer<Batch, String> deadLetters) {
        Catalog catalog = Catalog.read(inserter.server());
        Table table = catalog.table(batch.table()).orElseThrow(() -> refusal);
        Map<String, String> encoded = queries().rows().columns();
        Map<String, String> types = new LinkedHashMap<>();
        encoded.keySet()
                .forEach(name -> types.put(
                        name, table.column(name).orElseThrow(() -> refusal).type()));
        boolean changed = !types.equals(newTypes == null ? encoded : newTypes);
        TableName letters = batch.table().equals(inserter.deadLetterTable()) ? null : inserter.deadLetterTable();

        // A conversion holds for the rest of the batch, so all of that is tested.
        List<Rejection> found = Rejection.find(
                queries(),
                changed
                        ? RowTrial.ofConversion(table.name(), encoded, types)
                        : RowTrial.ofInsert(catalog, table, batch.columns()),
                positions(from, changed ? batch.rows() : to),
                letters == null ? 1 : Integer.MAX_VALUE);
        if (!changed && found.stream().noneMatch(rejection -> rejection.code() == refusal.code())) {
            throw refusal;
        }
        if (!found.isEmpty()) {
            if (letters == null) {
                throw new ClickHouseException(
                                refusal.code(),
                                found.get(0).reason()
                                        + " A dead-letter table would take such rows. The insert failed with: "
                                        + refusal.getMessage())
                        .asPermanent();
            }
            deadLetters.accept(
                    letters(catalog.require(letters), found),
                    Destination.digest(
                            found.stream().map(Rejection::position).sorted().toList()));
            found.forEach(rejection -> rejected.set(rejection.position()));
        }
        if (changed) {
            newTypes = types;
            inserter.columnsChanged();
        }
    }

    private Batch letters(Table table, List<Rejection> found) {
        String row = batch.columns().stream()
                .map(name -> Sql.literal(name) + ", toNullable(toString(" + Sql.identifier(name) + "))")
                .collect(joining(", ", "map(", ")"));
        Map<String, String> types = new LinkedHashMap<>();
        List<byte[]> letters = new ArrayList<>();
        for (List<Rejection> alike : found.stream()
                .collect(Collectors.groupingBy(Rejection::reason, TreeMap::new, Collectors.toList()))
                .values()) {
            List<String> expressions = new ArrayList<>();
            for (Map.Entry<String, String> value : List.of(
                    Map.entry("at", "toDateTime(" + inserter.now().getEpochSecond() + ")"),
                    Map.entry("pipeline", Sql.literal(inserter.retries().pipeline())),
                    Map.entry("detail", Sql.literal(batch.table().toString())),
                    Map.entry("bad_column", Sql.literal(alike.get(0).column())),
                    Map.entry("reason", Sql.literal(alike.get(0).reason())),
                    Map.entry("row", row))) {
                String type = table.column(value.getKey()).map(Column::type).orElse("String");
                types.put(value.getKey(), type);
                expressions.add("CAST(" + value.getValue() + ", " + Sql.literal(type) + ")");
            }
            letters.addAll(
                    queries().encode(alike.stream().map(Rejection::position).toList(), expressions));
        }
        return new Batch(
                table.name(),
                List.copyOf(types.keySet()),
                letters.size(),
                List.of(),
                new Payload.InMemory(Rows.of(types, letters).pack()));
    }

    private boolean isWhole(int from, int to) {
        return from == 0 && to == batch.rows();
    }

    private List<Integer> positions(int from, int to) {
        return IntStream.range(from, to)
                .filter(position -> !rejected.get(position))
                .boxed()
                .toList();
    }

    private RowQueries queries() {
        if (unpacked == null) {
            RowQueries queries = over(Rows.unpack(packed));
            // In a batch of format 1, only the server can tell where the rows end.
            unpacked = queries.rows().count() == batch.rows()
                    ? queries
                    : over(queries.convert(List.of(0), queries.rows().columns()));
        }
        return unpacked;
    }

    private RowQueries over(Rows rows) {
        return new RowQueries(inserter.server(), rows, inserter.sender().formatSettings());
    }
}
