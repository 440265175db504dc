package dev.dayclose.testkit;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

/**
 * A load balancer on loopback that a test can make misbehave. It forwards each request once, and hands the answer on
 * only when it is complete. By default each connection goes to a random node.
 */
public final class FaultProxy implements AutoCloseable {

    /**
     * One request.
     *
     * @param sql the {@code query} parameter if there is one, else the body
     * @param node the index of the node that it goes to
     * @param parameters the decoded query string
     * @param bodyBytes the size of the body as it was sent
     */
    public record Statement(String sql, int node, Map<String, String> parameters, int bodyBytes) {}

    /** What the proxy does with a statement. */
    public sealed interface Action {
        static Action pass() {
            return new Pass();
        }

        /** Closes the connection: before, the statement is never forwarded; after, its reply is lost. */
        static Action drop() {
            return new Drop();
        }

        /** Before a statement only: forwards another in its place, to stand in for a server that answers differently. */
        static Action rewrite(String sql) {
            return new Rewrite(sql);
        }

        /** Answers HTTP 503 as a load balancer does, on which the driver left to itself sends the request again. */
        static Action unavailable() {
            return new Unavailable(503);
        }

        /** The same with HTTP 429. */
        static Action tooManyRequests() {
            return new Unavailable(429);
        }

        /** Answers with this status and nothing else. */
        static Action status(int status) {
            return new Unavailable(status);
        }

        /** Answers as a server does that has sent progress headers and is then killed. */
        static Action unfinished() {
            return new Unfinished();
        }

        /** Answers as ClickHouse does with this error. */
        static Action error(int code, String text) {
            return new Failure(code, text);
        }
    }

    private record Pass() implements Action {}

    private record Drop() implements Action {}

    private record Unfinished() implements Action {}

    private record Unavailable(int status) implements Action {}

    private record Rewrite(String sql) implements Action {}

    private record Failure(int code, String text) implements Action {}

    /** Called on the connection's thread while the client waits. What it throws is thrown again by {@link #close}. */
    public interface Interceptor {
        static Interceptor of(Function<Statement, Action> before, Function<Statement, Action> after) {
            return new Interceptor() {
                @Override
                public Action before(Statement statement) {
                    return before.apply(statement);
                }

                @Override
                public Action after(Statement statement) {
                    return after.apply(statement);
                }
            };
        }

        static Interceptor onRequest(Function<Statement, Action> action) {
            return of(action, statement -> Action.pass());
        }

        static Interceptor onReply(Function<Statement, Action> action) {
            return of(statement -> Action.pass(), action);
        }

        default Action before(Statement statement) {
            return Action.pass();
        }

        default Action after(Statement statement) {
            return Action.pass();
        }
    }

    private final LoadBalancer balancer;
    private final List<Statement> statements = Collections.synchronizedList(new ArrayList<>());
    private final Set<Throwable> unfired = ConcurrentHashMap.newKeySet();
    private volatile String route = "";
    private volatile Interceptor interceptor = new Interceptor() {};
    private volatile UnaryOperator<String> dialect = UnaryOperator.identity();

    private FaultProxy(List<String> urls) {
        this.balancer = new LoadBalancer(urls);
    }

    /** Listens on a free port in front of the given {@code http://} nodes. */
    public static FaultProxy start(List<String> urls) {
        FaultProxy proxy = new FaultProxy(urls);
        proxy.balancer.start(proxy::exchange);
        return proxy;
    }

    public String url() {
        return balancer.url();
    }

    /** Each connection stays with one random node. */
    public FaultProxy routeByConnection(long seed) {
        balancer.routeByConnection(seed);
        return this;
    }

    /** Each request goes to a random node. */
    public FaultProxy routeByRequest(long seed) {
        balancer.routeByRequest(seed);
        return this;
    }

    /** Each request goes to the next node, as with a round-robin balancer. */
    public FaultProxy routeInTurn() {
        balancer.routeInTurn();
        return this;
    }

    /** Each later request goes to this node while it is up. */
    public FaultProxy pinTo(int node) {
        balancer.pinTo(node);
        return this;
    }

    /** Serves this path only, as a proxy does that routes by path. */
    public FaultProxy onlyAt(String path) {
        route = path;
        return this;
    }

    /** Changes every statement that is forwarded, whatever the interceptor, to stand in for another kind of server. */
    public FaultProxy rewriteAll(UnaryOperator<String> change) {
        dialect = change;
        return this;
    }

    /** Replaces the interceptor. */
    public FaultProxy intercept(Interceptor replacement) {
        interceptor = replacement;
        return this;
    }

    /** Replaces the interceptor by one that sees only the statements of one kind. {@link #close} fails if none came. */
    public FaultProxy plant(Predicate<Statement> kind, Interceptor fault) {
        Throwable origin = new Throwable("The fault was planted here.");
        unfired.add(origin);
        Set<Statement> struck = Collections.synchronizedSet(Collections.newSetFromMap(new IdentityHashMap<>()));
        return intercept(new Interceptor() {
            @Override
            public Action before(Statement statement) {
                if (!kind.test(statement)) {
                    return Action.pass();
                }
                unfired.remove(origin);
                struck.add(statement);
                return fault.before(statement);
            }

            @Override
            public Action after(Statement statement) {
                return struck.remove(statement) ? fault.after(statement) : Action.pass();
            }
        });
    }

    /** Like {@link #plant}, for the first statement of the kind alone. */
    public FaultProxy plantOnce(Predicate<Statement> kind, Interceptor fault) {
        AtomicBoolean fired = new AtomicBoolean();
        return plant(statement -> kind.test(statement) && !fired.getAndSet(true), fault);
    }

    /** Every statement so far, forwarded or not, in the order of arrival. */
    public List<Statement> statements() {
        return List.copyOf(statements);
    }

    /** An outage: cuts every open connection, and each new one at once. */
    public void refuseAll() {
        balancer.refuseAll();
    }

    public void acceptAll() {
        balancer.acceptAll();
    }

    private Optional<HttpMessage> exchange(HttpMessage request, int node) throws IOException {
        if (route.isEmpty()) {
            return serve(request, node);
        }
        return request.path().matches(Pattern.quote(route) + "/?")
                ? serve(request.withoutPath(), node)
                : Optional.of(HttpMessage.empty(404));
    }

    private Optional<HttpMessage> serve(HttpMessage request, int node) throws IOException {
        Map<String, String> parameters = request.parameters();
        Statement statement = new Statement(
                parameters.getOrDefault("query", request.bodyText()), node, parameters, request.bodyBytes());
        statements.add(statement);
        Interceptor current = interceptor;
        Action action = current.before(statement);
        if (action instanceof Pass || action instanceof Rewrite) {
            String sql = dialect.apply(action instanceof Rewrite rewrite ? rewrite.sql() : statement.sql());
            HttpMessage reply =
                    balancer.forward(sql.equals(statement.sql()) ? request : request.withStatement(sql), node);
            action = current.after(statement);
            if (action instanceof Pass) {
                return Optional.of(reply);
            }
        }
        if (action instanceof Unfinished) {
            return Optional.of(HttpMessage.unfinished());
        }
        if (action instanceof Unavailable busy) {
            return Optional.of(HttpMessage.empty(busy.status()));
        }
        return action instanceof Failure failure
                ? Optional.of(HttpMessage.error(failure.code(), failure.text()))
                : Optional.empty();
    }

    @Override
    public void close() {
        balancer.close();
        balancer.takeHandlerFailure().ifPresent(failure -> {
            throw new AssertionError("An interceptor failed: " + failure, failure);
        });
        unfired.stream().findFirst().ifPresent(origin -> {
            unfired.clear();
            throw new AssertionError("A planted fault never fired.", origin);
        });
    }
}
