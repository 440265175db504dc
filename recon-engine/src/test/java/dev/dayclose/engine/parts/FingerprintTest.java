package dev.dayclose.engine.parts;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.compare.ChangeDetector;
import dev.dayclose.engine.segment.Slice;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The cases that a server produces too rarely to wait for. A part is written as {@code name:rows}. */
class FingerprintTest {

    private static final TableName TABLE = new TableName("shop", "events");
    private static final Slice DAY = new Slice.Partitions(Scope.whole(TABLE));

    private static Version read(ChangeDetector detector, String parts) {
        PartsSnapshot snapshot = new PartsSnapshot(List.of("one", "other"));
        parts(parts).forEach(part -> snapshot.add("one", TABLE, part));
        return detector.read(Map.of(DAY, Version.UNKNOWN), snapshot, "one", ChangeDetector.Effort.METADATA)
                .get(DAY);
    }

    /** Whole partitions need no reader. */
    private static ChangeDetector detector(long second) {
        return new ChangeDetector(null, () -> Instant.ofEpochSecond(second));
    }

    private static List<Part> parts(String parts) {
        return Arrays.stream(parts.split(" "))
                .map(part -> {
                    long[] numbers = Arrays.stream(part.split("[_:]"))
                            .mapToLong(Long::parseLong)
                            .toArray();
                    long version = numbers.length == 4 ? numbers[2] : numbers[0];
                    return new Part(
                            part,
                            "day",
                            numbers[0],
                            numbers[1],
                            version,
                            numbers[numbers.length - 1],
                            part,
                            Instant.EPOCH,
                            Instant.EPOCH);
                })
                .toList();
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(textBlock = """
            a merge,                                        1_1:5 2_2:5,       1_2:10,            true,  true
            a merge that folds or hides a dropped part,     1_1:5 2_2:5 3_3:5, 1_3:10,            false, false
            an insert,                                      1_1:5,             1_1:5 2_2:1,       false, false
            a lower block that commits late,                1_1:5 3_3:5,       1_1:5 2_2:1 3_3:5, false, false
            the same folded away by a merge,                1_1:5 3_3:5,       1_3:10,            true,  false
            a mutation,                                     1_1:5,             1_1_2:5,           false, false
            a mutation that reaches its second part,        1_1_3:5 2_2:5,     1_1_3:5 2_2_3:5,   false, false
            a mutation that applies after a later insert,   1_1:5 3_3:5,       1_1_2:5 3_3:5,     false, false
            the same hidden by a merge,                     1_1:5 3_3:5,       1_3_2:10,          false, false
            a merge after a mutation,                       1_1_3:5 2_2_3:5,   1_2_3:10,          true,  true
            """)
    void tellsChangesFromMerges(
            String change, String before, String after, boolean skippedAtNight, boolean passesTheGate) {
        ChangeDetector tonight = detector(2);
        Version now = read(tonight, after);
        assertThat(tonight.between(DAY, read(detector(1), before), now).sameRows())
                .as(change)
                .isEqualTo(skippedAtNight);
        assertThat(tonight.between(DAY, read(tonight, before), now).sameRows())
                .as(change)
                .isEqualTo(passesTheGate);
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(textBlock = """
        the same parts,                 1_1:5 2_2:5, 1_1:5 2_2:5,       true
        a part that is not fetched,     1_1:5 2_2:5, 1_1:5,             false
        a merge that is not done,       1_3:15,      1_1:5 2_3:10,      true
        the same with a missing source, 1_3:15,      1_1:5 3_3:5,       false
        a mutation that is not done,    1_1_2:4,     1_1:5,             false
        the same after a merge,         1_2_3:9,     1_1_3:4 2_2:5,     false
        """)
    void tellsWhetherAReplicaHasCaughtUp(String lag, String ahead, String behind, boolean caughtUp) {
        PartsSnapshot snapshot = new PartsSnapshot(List.of("ahead", "behind"));
        parts(ahead).forEach(part -> snapshot.add("ahead", TABLE, part));
        parts(behind).forEach(part -> snapshot.add("behind", TABLE, part));

        assertThat(snapshot.caughtUpWith(snapshot, Scope.whole(TABLE))).as(lag).isEqualTo(caughtUp);
    }
}
