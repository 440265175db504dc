package dev.dayclose.recon.adapter;

import static java.util.stream.Collectors.toMap;

import dev.dayclose.core.client.Row;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.engine.parts.Part;
import dev.dayclose.recon.schema.DetailTable;
import dev.dayclose.recon.server.JobClient;
import dev.dayclose.recon.server.Node;
import dev.dayclose.recon.store.PartDaysStore;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Knows which days each part of a detail table has rows of, where its partitions are not days. A part never changes, so
 * its time column is read once, and the answer is kept under the part's checksum.
 */
final class PartDays {
    private final JobClient session;
    private final DetailTable detail;
    private final PartDaysStore store;
    private final String epochDay;
    private @Nullable Map<String, List<Long>> stored;
    private Map<String, List<Long>> known = Map.of();

    PartDays(JobClient session, DetailTable detail, PartDaysStore store) {
        this.session = session;
        this.detail = detail;
        this.store = store;
        this.epochDay = detail.axis().indexed().epochDay();
    }

    /** For each epoch day, the names of the parts that hold its rows on this node. The parts are a recent listing of that node's. */
    Map<Long, Set<String>> partsByDay(Node node, List<Part> parts) {
        if (stored == null) {
            stored = store.read(epochDay);
            known = stored;
        }
        // A lightweight update changes rows without changing their part.
        Map<String, String> patches = parts.stream()
                .filter(Part::isPatch)
                .sorted(Comparator.comparing(Part::hash))
                .collect(toMap(Part::partition, Part::hash, String::concat));
        Map<String, String> files = parts.stream()
                .filter(part -> !part.isPatch())
                .collect(toMap(Part::name, part -> part.hash() + patches.getOrDefault(part.partition(), "")));
        Map<String, List<Long>> current = new HashMap<>(known);
        current.keySet().retainAll(new HashSet<>(files.values()));
        List<String> skipped = files.keySet().stream()
                .filter(name -> current.containsKey(files.get(name)))
                .toList();

        Map<String, List<Long>> found = new TreeMap<>();
        skipped.forEach(name -> found.put(name, Objects.requireNonNull(current.get(files.get(name)))));
        if (skipped.size() < files.size()) {
            // Naming the parts to skip, and not those to read, also finds rows that a merge has moved since the
            // listing.
            Query scan = Query.of(
                    "SELECT _part AS part, groupUniqArray(%s) AS days FROM %s WHERE _part NOT IN %s AND %s GROUP BY _part"
                            .formatted(
                                    epochDay,
                                    detail.name().sql(),
                                    Sql.array(Stream.concat(Stream.of(""), skipped.stream())
                                            .toList()),
                                    node.guard()));
            for (Row row : session.scan(
                    node, scan.setting("apply_deleted_mask", "0"), "finding the days of " + detail.name())) {
                List<Long> days =
                        row.texts("days").stream().map(Long::valueOf).sorted().toList();
                String listed = files.get(row.text("part"));
                found.put(row.text("part"), days);
                if (listed != null) {
                    current.put(listed, days);
                }
            }
        }
        known = current;
        Map<Long, Set<String>> byDay = new TreeMap<>();
        found.forEach((file, days) -> days.forEach(
                day -> byDay.computeIfAbsent(day, any -> new TreeSet<>()).add(file)));
        return byDay;
    }

    /** Keeps what was learnt for the next run. */
    void save() {
        if (stored != null && !known.equals(stored)) {
            store.write(epochDay, known);
            stored = known;
        }
    }
}
