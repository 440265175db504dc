package dev.dayclose.core.watermark;

import java.io.Serializable;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** The write watermarks of one detail table at one moment, and what they say about each day. */
public final class Watermarks implements Serializable {
    private static final long serialVersionUID = 1;

    private final List<Standing> standings;

    Watermarks(List<Entry> entries) {
        this.standings =
                entries.stream()
                        .collect(Collectors.groupingBy(Entry::pipeline, TreeMap::new, Collectors.toList()))
                        .entrySet()
                        .stream()
                        .map(group -> Standing.of(group.getKey(), group.getValue()))
                        .toList();
    }

    /** Whether nothing was ever published for the table. */
    public boolean isEmpty() {
        return standings.isEmpty();
    }

    /** In order of name. */
    public List<Pipeline> pipelines() {
        return standings.stream().map(Standing::pipeline).toList();
    }

    /** What is wrong with the pipelines at present, in order of their names. */
    public List<Mistake> mistakes() {
        return standings.stream()
                .flatMap(standing -> standing.mistakes().stream())
                .toList();
    }

    /** The mistakes in words. */
    public List<String> problems() {
        return mistakes().stream().map(Mistake::sentence).toList();
    }

    /** Empty if some write watermark is past the day's end and no unfinished pipeline is behind it. */
    public Optional<String> whyOpen(LocalDate day, Instant dayEnd) {
        for (Standing standing : standings) {
            if (standing.holds(day, dayEnd)) {
                Pipeline pipeline = standing.pipeline();
                String advice = standing.mistakes().isEmpty()
                        ? "Let it catch up, or if it is gone for good, run: dayclose retire --pipeline "
                                + shellWord(pipeline.name())
                        : standing.mistakes().stream().map(Mistake::sentence).collect(Collectors.joining(" "));
                return Optional.of((pipeline.backfill() ? "Backfill " : "Pipeline ") + pipeline.name()
                        + " has not passed the day's end: " + standing.slowest() + " (" + pipeline.state()
                        + ", last seen " + pipeline.lastSeen() + "). " + advice);
            }
        }
        if (pipelines().stream().anyMatch(pipeline -> pipeline.hasPassed(dayEnd))) {
            return Optional.empty();
        }
        return Optional.of(
                (isEmpty() ? "No write watermark has been published" : "No write watermark is past the day's end")
                        + ". Write the table through a guarded sink, or if the day is complete, run:"
                        + " dayclose close --pipeline NAME --through " + day);
    }

    /** Whether an unfinished pipeline is behind the day's end. */
    public boolean isHeldOpen(LocalDate day, Instant dayEnd) {
        return standings.stream().anyMatch(standing -> standing.holds(day, dayEnd));
    }

    /** The server's clock when a guarded sink last reported a write to the day. */
    public Optional<Instant> lastWrite(LocalDate day) {
        return standings.stream()
                .map(standing -> standing.lastWrites().get(day))
                .filter(Objects::nonNull)
                .max(Comparator.naturalOrder());
    }

    /** The greatest version among a pipeline's rows, which a new row must exceed; 0 if it has none. */
    public long version(String pipeline) {
        return find(pipeline).map(Standing::version).orElse(0L);
    }

    /** What an unfinished pipeline has followed so far. Finishing or retiring it forgets that. */
    public Progress.Basis basis(String pipeline) {
        return find(pipeline).map(Standing::basis).orElse(Progress.Basis.EVENT_TIMES);
    }

    /** Whether this submission of the pipeline was the last to publish, or is live beside that one. */
    public boolean hasRun(String pipeline, String run) {
        return find(pipeline).filter(standing -> standing.runs().contains(run)).isPresent();
    }

    Optional<Standing> find(String pipeline) {
        return standings.stream()
                .filter(standing -> standing.pipeline().name().equals(pipeline))
                .findFirst();
    }

    static String shellWord(String text) {
        return text.matches("[\\w.:/@-]+") ? text : "'" + text.replace("'", "'\\''") + "'";
    }
}
