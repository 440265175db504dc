package dev.dayclose.recon;

import dev.dayclose.testkit.TestDatabase;
import java.time.LocalDate;
import java.util.function.Supplier;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** A database that the tests of a class share, each with a day of its own, since DDL on replicas is slow. A failed test may have left anything, so the next gets a new one. */
final class SharedDatabase implements AfterEachCallback, AfterAllCallback {
    /** A test's days come before this one. */
    static final LocalDate LAST_DAY = LocalDate.of(2026, 4, 30);

    private final Supplier<TestDatabase> create;
    private TestDatabase db;
    private LocalDate day;

    SharedDatabase(Supplier<TestDatabase> create) {
        this.create = create;
    }

    TestDatabase get() {
        if (db == null) {
            db = create.get();
            day = LocalDate.of(2026, 3, 9);
        }
        return db;
    }

    LocalDate unusedDay() {
        day = day.plusDays(1);
        return day;
    }

    @Override
    public void afterEach(ExtensionContext test) {
        if (test.getExecutionException().isPresent()) {
            afterAll(test);
        }
    }

    @Override
    public void afterAll(ExtensionContext tests) {
        TestDatabase used = db;
        db = null;
        if (used != null) {
            used.close();
        }
    }
}
