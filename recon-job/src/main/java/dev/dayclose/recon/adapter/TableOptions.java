package dev.dayclose.recon.adapter;

import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.catalog.TimeOptions;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.recon.schema.Discovery;
import dev.dayclose.recon.schema.RowId;
import java.io.Serializable;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What the user says about one detail table.
 *
 * @param rowId the value of {@code --row-id}
 * @param stateDatabase null for the table's own database
 */
public record TableOptions(
        TimeOptions time, List<String> rowId, @Nullable String stateDatabase) implements Serializable {
    public static final TableOptions NONE = new TableOptions(TimeOptions.DERIVED, List.of(), null);

    public String stateDatabase(TableName table) {
        return Objects.requireNonNullElse(stateDatabase, table.database());
    }

    /** An option is left out for a table that lacks its columns, unless none of the tables that feed the same reports has them either. */
    Discovery.DetailOptions fitting(Table table, List<Table> feeding) {
        Predicate<Predicate<Table>> applies =
                fits -> fits.test(table) || feeding.stream().noneMatch(fits);
        String column = time.column();
        return new Discovery.DetailOptions(
                new TimeOptions(
                        column != null
                                        && applies.test(
                                                each -> each.column(column).isPresent())
                                ? column
                                : null,
                        time.zone()),
                applies.test(each -> RowId.fits(each, rowId)) ? rowId : List.of());
    }
}
