package dev.dayclose.recon.schema;

import dev.dayclose.core.sql.Sql;
import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.reason.SchemaLimit;
import dev.dayclose.recon.schema.Measure.Promise;
import dev.dayclose.recon.schema.Measure.Replay;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Decides whether a report column, once the engine has merged it, depends on how the rows were cut into blocks. Only the
 * listed ways from an aggregate to the column are known not to.
 */
record BlockDependence(String view, String column) {
    private static final Optional<Rounding> INDEPENDENT = Optional.of(Rounding.NONE);
    private static final Optional<Rounding> DEPENDENT = Optional.empty();

    private static final Pattern CAST = Pattern.compile("_?CAST|accurateCast|identity|materialize|assumeNotNull"
            + "|to(U?Int\\d+|Float\\d+|Decimal\\d+|Date(Time)?\\d*|Nullable|LowCardinality)");
    private static final Pattern NOTHING =
            Pattern.compile("CONSTANT .*, constant_value: (\\w+_'?0(\\.0*)?'?|NULL|Array_\\[]|Map_\\(\\)), .*");

    /**
     * What each block's rounding adds when the function merges the value's rows; empty if the result depends on the blocks
     * in any other way. Fails with {@link BlockedException} if a view counts groups, which differ in every block.
     */
    Optional<Rounding> of(Aggregate merge, QueryTree value) {
        if (!value.query().isGrouped()) {
            return INDEPENDENT;
        }
        Optional<QueryTree> definition = value.definition();
        if (definition.isPresent() && !value.aggregates().isEmpty()) {
            return of(merge, definition.get());
        }
        if (value.aggregates().isEmpty()) {
            if (merge.replay() != Replay.NO_EFFECT && !isNothing(value)) {
                throw countsGroups();
            }
            return INDEPENDENT;
        }
        return value.isAggregate() ? ofAggregate(merge, value) : ofFunction(merge, value);
    }

    static boolean isCast(QueryTree value) {
        return CAST.matcher(value.function()).matches();
    }

    /** Whether it divides by an aggregate, so that the blocks' values do not add up. */
    static boolean isRatio(QueryTree value) {
        return value.inputs().stream()
                .anyMatch(node -> node.function().matches("divide.*|intDiv.*")
                        && !node.section("ARGUMENTS").get(1).aggregates().isEmpty());
    }

    /** Whether it is a sum, or a tuple or an array of sums. */
    static boolean holdsOnlySums(QueryTree value) {
        if (value.isAggregate()) {
            return Aggregate.named(value.function()).isSum();
        }
        if (isCast(value)) {
            return holdsOnlySums(value.section("ARGUMENTS").get(0));
        }
        List<QueryTree> parts = value.function().matches("tuple|array")
                ? value.section("ARGUMENTS")
                : value.definition().stream().toList();
        return !parts.isEmpty() && parts.stream().allMatch(BlockDependence::holdsOnlySums);
    }

    static boolean isNothing(QueryTree value) {
        return isCast(value)
                ? isNothing(value.section("ARGUMENTS").get(0))
                : value.definition()
                        .map(BlockDependence::isNothing)
                        .orElseGet(() -> NOTHING.matcher(value.line()).matches());
    }

    private Optional<Rounding> ofAggregate(Aggregate merge, QueryTree call) {
        Aggregate partial = Aggregate.named(call.function());
        boolean state = call.type().startsWith("AggregateFunction");
        boolean cutToLength = partial.kind().promise() == Promise.UNORDERED
                && !call.section("PARAMETERS").isEmpty();
        Optional<Rounding> below = ofArguments(partial, call);
        return state || (merge.merges(partial) && !cutToLength) ? below : DEPENDENT;
    }

    /** An aggregate of rows that a subquery or an earlier view has grouped may only merge those groups further. */
    private Optional<Rounding> ofArguments(Aggregate aggregate, QueryTree call) {
        if (!call.query().sources().get(1).isGrouped()) {
            return INDEPENDENT;
        }
        List<QueryTree> arguments = call.section("ARGUMENTS");
        List<QueryTree> partials = aggregated(arguments);
        if (partials.isEmpty() && aggregate.replay() == Replay.NO_EFFECT) {
            return INDEPENDENT;
        }
        if (aggregate.kind().promise() == Promise.NONE) {
            return DEPENDENT;
        }
        boolean counts = aggregate.base().equals("count") && !aggregate.has("Merge");
        boolean filtersByPartial = aggregate.has("If(State|SimpleState)?$")
                && !arguments.isEmpty()
                && partials.contains(arguments.get(arguments.size() - 1));
        if (counts || filtersByPartial) {
            throw countsGroups();
        }
        Optional<Rounding> merged = all(aggregate, partials.isEmpty() ? arguments : partials);
        // A sum of ratios, or the last of the last values, is an approximation that the user chose. It is not compared.
        if (merged.isEmpty() && !aggregate.isSum() && aggregate.kind().promise() != Promise.EXTREME) {
            throw countsGroups();
        }
        return merged;
    }

    private Optional<Rounding> ofFunction(Aggregate merge, QueryTree call) {
        String name = call.function();
        List<QueryTree> arguments = call.section("ARGUMENTS");
        List<QueryTree> partials = aggregated(arguments);
        if (name.matches("if|multiIf")) {
            // The conditions are the arguments at even places, except the last.
            List<QueryTree> branches = IntStream.range(0, arguments.size())
                    .filter(i -> i % 2 == 1 || i == arguments.size() - 1)
                    .mapToObj(arguments::get)
                    .toList();
            return branches.containsAll(partials) ? all(merge, branches) : DEPENDENT;
        }
        if (name.matches("ifNull|coalesce") || (merge.isSum() && name.matches("plus|minus|negate"))) {
            return all(merge, arguments).map(sum -> new Rounding(sum.step(), !sum.isNone()));
        }
        if (name.equals("initializeAggregation")
                || (merge.mergesByElement() && name.matches("tuple|array|map|tupleElement"))) {
            return all(merge, partials).filter(Rounding::isNone);
        }
        if (partials.size() != 1) {
            return DEPENDENT;
        }
        QueryTree partial = partials.get(0);
        boolean first = partial.equals(arguments.get(0));
        Optional<Rounding> below = of(merge, partial);
        if (name.equals("finalizeAggregation")) {
            return merge.merges(Aggregate.named(partial.aggregates().get(0).function())) ? below : DEPENDENT;
        }
        if (isCast(call)) {
            return below.map(sum -> merge.isSum() ? sum.plus(Rounding.ofCast(partial.type(), call.type())) : sum);
        }
        if (merge.isSum()) {
            return ofSum(call, first, below);
        }
        boolean keepsOrder = merge.kind().merger().matches("min|max")
                && (name.matches("plus|greatest|least|round|floor|ceil|to(StartOf.*|YYYY.*|TimeZone)|.*UnixTimestamp.*")
                        || (first && name.matches("minus|multiply|divide|intDiv|greater(OrEquals)?")));
        boolean byElement = merge.kind().promise() == Promise.UNORDERED
                && (name.matches("array(Filter|Map|Sort|ReverseSort|Flatten)")
                        || (name.equals("arrayDistinct") && merge.replay() == Replay.NO_EFFECT));
        return keepsOrder || byElement ? below : DEPENDENT;
    }

    /** A function of one sum and of values that are the same in every block. */
    private static Optional<Rounding> ofSum(QueryTree call, boolean sumIsFirst, Optional<Rounding> below) {
        String name = call.function();
        if (name.equals("multiply") || (sumIsFirst && name.matches("divide|intDiv"))) {
            Rounding own = name.equals("multiply") ? Rounding.NONE : Rounding.ofCast("Float64", call.type());
            return below.filter(Rounding::isNone).map(exact -> own);
        }
        String places = call.section("ARGUMENTS").stream()
                .skip(1)
                .map(argument -> argument.find("^CONSTANT .*, constant_value: U?Int64_(-?\\d{1,2}),"))
                .findFirst()
                .orElse("0");
        return sumIsFirst && name.matches("round|roundBankers|floor|ceil|trunc(ate)?") && !places.isEmpty()
                ? below.map(new Rounding(Math.pow(10, -Integer.parseInt(places)), true)::plus)
                : DEPENDENT;
    }

    private Optional<Rounding> all(Aggregate merge, List<QueryTree> values) {
        return values.stream()
                .map(value -> of(merge, value))
                .reduce(INDEPENDENT, (left, right) -> left.flatMap(sum -> right.map(sum::plus)));
    }

    private static List<QueryTree> aggregated(List<QueryTree> values) {
        return values.stream().filter(value -> !value.aggregates().isEmpty()).toList();
    }

    private BlockedException countsGroups() {
        return new BlockedException(SchemaLimit.COUNTS_GROUPS, view, Sql.display(column));
    }
}
