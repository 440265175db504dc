package dev.dayclose.recon.schema;

import static dev.dayclose.recon.schema.Measure.Promise.APPROXIMATE;
import static dev.dayclose.recon.schema.Measure.Promise.EXACT;
import static dev.dayclose.recon.schema.Measure.Promise.EXTREME;
import static dev.dayclose.recon.schema.Measure.Promise.FLOAT_SUM;
import static dev.dayclose.recon.schema.Measure.Promise.MEAN;
import static dev.dayclose.recon.schema.Measure.Promise.NONE;
import static dev.dayclose.recon.schema.Measure.Promise.QUANTILE;
import static dev.dayclose.recon.schema.Measure.Promise.SET;
import static dev.dayclose.recon.schema.Measure.Promise.SUM;
import static dev.dayclose.recon.schema.Measure.Promise.UNORDERED;
import static dev.dayclose.recon.schema.Measure.Replay.CHANGES;
import static dev.dayclose.recon.schema.Measure.Replay.MAY_CHANGE;
import static dev.dayclose.recon.schema.Measure.Replay.NO_EFFECT;

import dev.dayclose.recon.schema.Measure.Promise;
import dev.dayclose.recon.schema.Measure.Replay;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * An aggregate function, and all that is known about ClickHouse's aggregate functions.
 *
 * @param base its name without combinators
 * @param combinators the rest of its name, such as {@code IfState}
 */
record Aggregate(String base, String combinators, Kind kind) {
    private static final String COMBINATORS =
            "(?:If|Array|OrDefault|OrNull|SimpleState|State|Merge|Distinct|ForEach|Map|Resample|Tuple|ArgMin|ArgMax)*";

    /**
     * Functions that behave alike.
     *
     * @param merger the function that gives the whole result from the finished results of parts, or empty if none does
     */
    record Kind(String names, Promise promise, Replay replay, String merger) {}

    /**
     * The last line takes all that depend on the order of rows, such as anyLast, topK, histogram, groupConcat, deltaSum,
     * the funnels and the sampling quantiles. It also takes those that fail on a small sample, as analysisOfVariance and
     * mannWhitneyUTest do, and any that a later server adds.
     */
    static final List<Kind> TABLE = List.of(
            new Kind("count|sum|sumWithOverflow|sumKahan", SUM, CHANGES, "sum"),
            new Kind("sumCount|sumMappedArrays|sumMapWithOverflow", EXACT, CHANGES, "sum"),
            new Kind("sumMapFiltered|sumMapFilteredWithOverflow", EXACT, MAY_CHANGE, "sum"),
            new Kind("min|minMappedArrays", EXACT, NO_EFFECT, "min"),
            new Kind("max|maxMappedArrays", EXACT, NO_EFFECT, "max"),
            new Kind("groupBitAnd", EXACT, NO_EFFECT, "groupBitAnd"),
            new Kind("groupBitOr", EXACT, NO_EFFECT, "groupBitOr"),
            new Kind("groupBitXor", EXACT, MAY_CHANGE, "groupBitXor"),
            new Kind("groupArray", UNORDERED, CHANGES, "groupArray"),
            new Kind("groupUniqArray", UNORDERED, NO_EFFECT, "groupUniqArray"),
            new Kind("groupArrayIntersect|distinctDynamicTypes|distinctJSONPaths", UNORDERED, NO_EFFECT, ""),
            new Kind("uniq|uniqExact|uniqCombined|uniqCombined64|uniqHLL12|uniqUpTo", SET, NO_EFFECT, ""),
            new Kind("groupBitmap|groupBitmapOr", SET, NO_EFFECT, ""),
            new Kind("argMin|argMax|argAndMin|argAndMax", EXTREME, NO_EFFECT, ""),
            new Kind("retention|intervalLengthSum|distinctJSONPathsAndTypes", EXACT, NO_EFFECT, ""),
            new Kind("groupArraySorted|maxIntersections|maxIntersectionsPosition", EXACT, MAY_CHANGE, ""),
            new Kind("quantiles?Exact(?:Low|High|Inclusive|Exclusive)?", QUANTILE, CHANGES, ""),
            new Kind(
                    "quantiles?(?:ExactWeighted(?:Interpolated)?|(?:Timing|BFloat16)(?:Weighted)?|DD)",
                    EXACT,
                    MAY_CHANGE,
                    ""),
            new Kind("avg|avgWeighted", MEAN, MAY_CHANGE, ""),
            new Kind(
                    "(?:(?:var|stddev|covar)(?:Pop|Samp)|corr)(?:Stable)?|(?:covarPop|covarSamp|corr)Matrix",
                    APPROXIMATE,
                    MAY_CHANGE,
                    ""),
            new Kind(
                    "(?:skew|kurt)(?:Pop|Samp)|simpleLinearRegression|entropy|categoricalInformationValue",
                    APPROXIMATE,
                    MAY_CHANGE,
                    ""),
            new Kind("contingency|cramersV|cramersVBiasCorrected|theilsU|rankCorr", APPROXIMATE, MAY_CHANGE, ""),
            new Kind("studentTTest|welchTTest|meanZTest", APPROXIMATE, MAY_CHANGE, ""),
            new Kind("any|any_respect_nulls|uniqTheta|singleValueOrNull|groupBitmapAnd", NONE, NO_EFFECT, ""),
            new Kind(".*?", NONE, MAY_CHANGE, ""));

    private static final Map<String, Aggregate> BY_NAME = new ConcurrentHashMap<>();

    static Aggregate named(String name) {
        return BY_NAME.computeIfAbsent(name, Aggregate::parse);
    }

    private static Aggregate parse(String name) {
        for (Kind kind : TABLE) {
            Matcher match =
                    Pattern.compile("(" + kind.names + ")(" + COMBINATORS + ")").matcher(name);
            if (match.matches()) {
                return new Aggregate(match.group(1), match.group(2), kind);
            }
        }
        throw new IllegalArgumentException(name);
    }

    boolean has(String anyOfCombinators) {
        return Pattern.compile(anyOfCombinators).matcher(combinators).find();
    }

    boolean isSum() {
        return kind.merger.equals("sum");
    }

    /** Whether its result is a number of distinct values, which readers add up over blocks or take from one block. */
    boolean countsDistinct() {
        return !has("State") && (base.startsWith("uniq") || kind.promise == SET);
    }

    /** Whether readers add up or join the results of the blocks, so that an empty result changes nothing. */
    boolean accumulatesOverBlocks() {
        return isSum()
                || countsDistinct()
                || has("Distinct")
                || base.matches("groupArray(?!Intersect).*|groupConcat|groupBitXor");
    }

    /** Whether keeping only the newest block's result makes it wrong, as for a sum or a mean. */
    boolean needsAllBlocks() {
        return isSum() || countsDistinct() || (replay() != Replay.NO_EFFECT && !picksAnyRow());
    }

    /** Whether it gives the value of any one row, as the engine does for a plain column. */
    boolean picksAnyRow() {
        return base.startsWith("any");
    }

    /** Whether it merges the parts of an array, a tuple or a map each by itself. */
    boolean mergesByElement() {
        return isSum() || takesMaps();
    }

    private boolean takesMaps() {
        return (base + combinators).matches("(sum|min|max)Map.*");
    }

    Replay replay() {
        if (has("Distinct")) {
            return NO_EFFECT;
        }
        return kind.replay == CHANGES && has("If|ArgM|Resample") ? MAY_CHANGE : kind.replay;
    }

    /** How its values are compared, given its parameters and the types of its arguments. */
    Promise promise(String parameters, String types) {
        Promise plain = kind.promise;
        // A list that is cut to a length keeps whichever values came first. Moments of Float32 keep too few digits.
        if ((plain == UNORDERED && !parameters.isEmpty()) || (plain == APPROXIMATE && types.contains("Float32"))) {
            return NONE;
        }
        boolean floats = types.contains("Float") && !base.equals("count") && (isSum() || base.endsWith("Sum"));
        boolean several = has("ForEach|Map|Resample|Tuple");
        return switch (plain) {
            case SUM -> several || has("Distinct|ArgM") ? (floats ? APPROXIMATE : EXACT) : floats ? FLOAT_SUM : SUM;
            case EXACT -> floats ? APPROXIMATE : EXACT;
            case MEAN -> several ? APPROXIMATE : MEAN;
            case SET, QUANTILE -> several || has("Distinct|ArgM") ? EXACT : plain;
            case UNORDERED -> several ? NONE : plain;
            case EXTREME -> several || has("Distinct|ArgM") ? NONE : plain;
            default -> plain;
        };
    }

    /** Whether applying this function to the other's finished results, one for each block, gives the result for all rows. */
    boolean merges(Aggregate partial) {
        boolean list = kind.promise == UNORDERED;
        boolean takesLists = list || takesMaps();
        boolean sameKind = kind.merger.equals(partial.kind.merger) || (takesLists && partial.base.equals("groupArray"));
        return sameKind
                && !kind.merger.isEmpty()
                && !base.equals("count")
                && (!list || has("Array"))
                && !has("Distinct|ArgM")
                && !partial.has(kind.replay == NO_EFFECT ? "ArgM" : "Distinct|ArgM");
    }
}
