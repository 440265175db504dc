package dev.dayclose.recon.schema;

import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.reason.SchemaLimit;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/** Gathers every reason why a report cannot be compared, so that the user learns of all at once. */
final class Blockers {
    private final Set<Reason> reasons = new LinkedHashSet<>();
    private final TableName view;

    Blockers(TableName view) {
        this.view = view;
    }

    void add(Reason reason) {
        reasons.add(reason);
    }

    /** Runs one check, and notes its refusal. */
    void check(Runnable step) {
        get(() -> {
            step.run();
            return step;
        });
    }

    /** The step's value, or empty if it refuses. */
    <T> Optional<T> get(Supplier<T> step) {
        try {
            return Optional.of(step.get());
        } catch (BlockedException e) {
            add(e.reason());
        } catch (ClickHouseException e) {
            e.throwIfTransient();
            add(SchemaLimit.VIEW_FAILS.with(view, e.getMessage()));
        }
        return Optional.empty();
    }

    List<Reason> all() {
        return List.copyOf(reasons);
    }
}
