package dev.dayclose.recon.command;

import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.engine.options.CloseAfter;
import dev.dayclose.engine.options.DayName;
import dev.dayclose.engine.options.RunOptions;
import dev.dayclose.engine.parts.Version;
import dev.dayclose.engine.port.Ports;
import dev.dayclose.engine.port.ReportCatalog;
import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.reason.SchemaLimit;
import dev.dayclose.engine.reason.Wording;
import dev.dayclose.engine.result.ReportLabel;
import dev.dayclose.engine.segment.ReportInfo;
import dev.dayclose.engine.segment.ReportLayout;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.recon.adapter.Target;
import dev.dayclose.recon.adapter.Wiring;
import dev.dayclose.recon.compare.DriftedKey;
import dev.dayclose.recon.compare.KeyDiff;
import dev.dayclose.recon.schema.ReportModel;
import dev.dayclose.recon.server.JobClient;
import dev.dayclose.recon.server.Node;
import dev.dayclose.recon.server.Replicas;
import java.time.Duration;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The drifted keys of one day of one detail table. Preparing it finds the reports and their columns, so that an output
 * can name all columns before the first key arrives.
 *
 * @param problems why some report cannot be compared
 * @param notes what the user should know, although nothing is wrong
 */
public record DayDiff(
        Target target, LocalDate day, List<ReportDiff> reports, List<String> problems, List<String> notes) {
    public record ReportDiff(ReportLabel label, KeyDiff keys, List<Segment> segments, List<Target> shards) {
        /** Where each shard is compared on its own, the shard is part of a key. */
        public List<String> keyNames() {
            return Stream.concat(Stream.of(SHARD).filter(any -> isByShard()), keys.keyNames().stream())
                    .toList();
        }

        private boolean isByShard() {
            return shards.get(0).cluster().isSharded() && shards.get(0).extent() == Target.Extent.OWN_SHARD;
        }
    }

    private static final String SHARD = "_shard_num";

    public static DayDiff prepare(Wiring table, DayName name, Set<RunOptions.Flag> flags) {
        Target target = table.target();
        LocalDate day = name.on(table.today());
        DayDiff diff = new DayDiff(
                target,
                day,
                new ArrayList<>(),
                new ArrayList<>(),
                new ArrayList<>(target.model().notes()));
        if (target.model().reports().isEmpty() && diff.notes.isEmpty()) {
            throw new ConfigurationException("No materialized view reads " + table.name()
                    + ", so it has no report. Name the detail table that the sink writes.");
        }
        for (ReportModel report : target.model().reports()) {
            try {
                diff.add(table, report, flags);
            } catch (BlockedException e) {
                diff.problems.add(report.label().shown() + " cannot be compared. "
                        + report.label().words(e.reason()));
            }
        }
        target.cluster()
                .outOfReach()
                .forEach((shard, why) -> diff.problems.add(
                        "Shard " + shard + " of " + table.name() + " cannot be compared. " + Wording.of(why)));
        table.states()
                .read(Duration.ZERO, CloseAfter.everywhere(null))
                .tables()
                .forEach((detail, closing) -> closing.whyOpen(day)
                        .ifPresent(why -> diff.notes.add(
                                day + " of " + detail + (closing.canClose() ? " is open" : " is not known to be closed")
                                        + ", so rows that arrive meanwhile can show as drift. " + Wording.of(why))));
        return diff;
    }

    private void add(Wiring table, ReportModel model, Set<RunOptions.Flag> flags) {
        ReportLabel label = model.label();
        ReportCatalog.Entry entry = table.reports().layOut(model.name(), day, table.today());
        if (entry instanceof ReportCatalog.Entry.Unsupported unsupported) {
            throw new BlockedException(unsupported.reason());
        }
        if (entry instanceof ReportCatalog.Entry.Unaffected unaffected) {
            notes.add(label.words(unaffected.reason()));
            return;
        }
        ReportLayout layout = ((ReportCatalog.Entry.LaidOut) entry).layout();
        ReportInfo report = layout.report();
        report.sources().stream()
                .flatMap(source -> Stream.ofNullable(source.fullScan()))
                .filter(any -> !flags.contains(RunOptions.Flag.ALLOW_FULL_SCAN))
                .forEach(why -> {
                    throw new BlockedException(why);
                });
        List<Segment> segments = segments(layout, day);
        Ports ports = table.ports();
        Stream<Reason> copies = segments.stream()
                .flatMap(segment -> segment.sources().stream())
                .flatMap(source ->
                        ports
                                .detail()
                                .undeclaredCopies(source, ports.replicas().answering(), Version.UNKNOWN)
                                .stream());
        Optional.ofNullable(report.blindToReplays())
                .or(copies::findFirst)
                .ifPresent(why -> problems.add(
                        label.shown() + " may have drifted in keys that are not listed. " + label.words(why)));
        if (!report.notCompared().isEmpty()) {
            notes.add("These columns of " + label.shown() + " are not compared: "
                    + String.join(", ", report.notCompared()) + ".");
        }
        reports.add(new ReportDiff(
                label,
                new KeyDiff(table.reports().sql(model.name())),
                segments,
                target.extentOf(model) == Target.Extent.OWN_SHARD ? target.shards() : List.of(target.overAllShards())));
    }

    /** The rows that a run lists under the day, or else those that the day feeds together with others. */
    private static List<Segment> segments(ReportLayout layout, LocalDate day) {
        List<Segment> own = layout.segments().stream()
                .filter(segment -> segment.day().equals(day))
                .toList();
        List<Segment> segments = own.isEmpty()
                ? layout.segments().stream()
                        .filter(segment -> segment.days().contains(day))
                        .toList()
                : own;
        if (segments.isEmpty()) {
            throw new BlockedException(
                    SchemaLimit.DAY_NOT_LAID_OUT, layout.report().name(), day);
        }
        return segments;
    }

    public void list(ReportDiff report, Consumer<DriftedKey> each) {
        for (Target shard : report.shards) {
            try (JobClient session = new JobClient(shard.access())) {
                Node node = new Replicas(session, shard.topology()).answering();
                report.segments.forEach(segment -> report.keys.list(session, node, segment, key -> {
                    Map<String, @Nullable String> named = new LinkedHashMap<>();
                    if (report.isByShard()) {
                        named.put(SHARD, Integer.toString(shard.shard().shardNumber()));
                    }
                    named.putAll(key.key());
                    each.accept(new DriftedKey(named, key.found(), key.truth()));
                }));
            }
        }
    }
}
