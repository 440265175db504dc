package dev.dayclose.internal.encode;

import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.internal.encode.RowLayout.Slot;
import dev.dayclose.internal.types.Bytes;
import dev.dayclose.internal.types.Misfit;
import dev.dayclose.internal.types.RowText;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Encodes records as RowBinary, with the types that the table had when it was read. It is for one thread. */
public final class RowEncoder<T, R> {
    private final RowFormat<T, R> format;
    private final List<RowField<R>> fields;
    private final RowLayout layout;
    private final KeyPlaces places;
    private final @Nullable ChangeLogTable changeLog;
    private final Steps<R> steps = new Steps<>();
    private final EncodedRow encoded;

    /** Fails with a {@link ConfigurationException} unless the table can take such records. */
    public RowEncoder(Statements server, Target target, RowFormat<T, R> format) {
        this.format = format;
        this.fields = format.fields(target.table());
        this.layout = RowLayout.of(target, fields);
        this.places = new KeyPlaces(server, layout);
        this.changeLog = format.primaryKey().isEmpty()
                ? null
                : ChangeLogTable.of(
                        server, target, fields.stream().map(RowField::column).toList(), format.primaryKey());
        this.encoded = new EncodedRow(fields.size());
        Defaults defaults = new Defaults(server, target, changeLog == null ? Set.of() : changeLog.columnsThatItReads());
        for (int position = 0; position < fields.size(); position++) {
            RowField<R> field = fields.get(position);
            Slot slot = layout.slots().get(position);
            for (Slot local : slot.onShards()) {
                steps.add(new CheckOnShard<>(
                        local, field.writer(local.type()), slot.type().holdsNull()));
            }
            steps.addField(position, field.writer(slot.type()), slot.type(), defaults.whenNull(slot));
        }
        layout.arraysOfOneLength().forEach(arrays -> steps.add((row, out) -> requireOneLength(arrays, out)));
    }

    public RowLayout layout() {
        return layout;
    }

    /** A new one, if the records are a change log. */
    public Optional<ChangeLog> changeLog() {
        return Optional.ofNullable(changeLog).map(table -> new ChangeLog(table, places));
    }

    /** The result is valid until the next call. Throws {@link BadValueException} for a value that does not fit. */
    public EncodedRow encode(T record) {
        encoded.clear();
        try {
            steps.run(format.row(record), encoded);
        } catch (Misfit e) {
            throw layout.slots().get(encoded.fieldsEnded()).badValue(e.getMessage());
        }
        if (encoded.bytes().size() == 0) {
            throw layout.slots().get(0).badValue("the value is null, and the row has no other value to insert");
        }
        return encoded;
    }

    /** Each field's value as text, by its column. */
    public Map<String, @Nullable String> text(T record) {
        R row = format.row(record);
        Map<String, @Nullable String> texts = new LinkedHashMap<>();
        for (RowField<R> field : fields) {
            Object value = field.value(row);
            texts.put(field.column(), value == null ? null : RowText.of(value));
        }
        return texts;
    }

    /** A Distributed table converts a value to the local table's type without a check, so this writes it on trial. */
    private record CheckOnShard<R>(Slot local, RowField.Writer<R> writer, boolean forwardsNull)
            implements BiConsumer<R, EncodedRow> {
        @Override
        public void accept(R row, EncodedRow out) {
            Bytes bytes = out.bytes();
            int start = bytes.size();
            try {
                Object value = writer.field().apply(row);
                if (value != null) {
                    writer.value().write(value, bytes);
                } else if (forwardsNull) {
                    local.type().writeNull(bytes);
                }
            } catch (Misfit e) {
                throw local.badValue(e.getMessage());
            }
            bytes.truncate(start);
        }
    }

    private void requireOneLength(List<Integer> arrays, EncodedRow row) {
        int first = -1;
        for (int position : arrays) {
            if (row.omitted().get(position)) {
                continue;
            }
            first = first < 0 ? position : first;
            int expected = row.bytes().lengthAt(row.start(first));
            int length = row.bytes().lengthAt(row.start(position));
            if (length != expected) {
                throw layout.slots()
                        .get(position)
                        .badValue("its length is " + length + ", but that of "
                                + Sql.display(layout.slots().get(first).name()) + " is " + expected
                                + ", and the arrays of a Nested structure need one length");
            }
        }
    }
}
