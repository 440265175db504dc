package dev.dayclose.testkit;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/** Listens on loopback, chooses a node for each HTTP request, and lets a handler decide what the client gets back. */
final class LoadBalancer {

    interface Handler {
        /** Returns the reply, or nothing to close the connection without one. */
        Optional<HttpMessage> exchange(HttpMessage request, int node) throws IOException;
    }

    private record Routing(IntSupplier choice, boolean perRequest) {}

    private final List<URI> nodes;
    private final ServerSocket listener;
    private final ExecutorService threads = Executors.newCachedThreadPool(task -> {
        Thread thread = new Thread(task, "fault-proxy");
        thread.setDaemon(true);
        return thread;
    });
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
    private final AtomicReference<@Nullable Throwable> handlerFailure = new AtomicReference<>();
    private volatile Routing routing;
    private volatile boolean refusing;

    LoadBalancer(List<String> urls) {
        this.nodes = urls.stream().map(URI::create).toList();
        this.routing = new Routing(random(0), false);
        try {
            this.listener = new ServerSocket(0, 200, InetAddress.getLoopbackAddress());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    void start(Handler handler) {
        threads.execute(() -> accept(handler));
    }

    String url() {
        return "http://127.0.0.1:" + listener.getLocalPort();
    }

    void routeByConnection(long seed) {
        routing = new Routing(random(seed), false);
    }

    void routeByRequest(long seed) {
        routing = new Routing(random(seed), true);
    }

    void routeInTurn() {
        AtomicInteger requests = new AtomicInteger();
        routing = new Routing(() -> requests.getAndIncrement() % nodes.size(), true);
    }

    void pinTo(int node) {
        Objects.checkIndex(node, nodes.size());
        routing = new Routing(() -> node, true);
    }

    private IntSupplier random(long seed) {
        Random random = new Random(seed);
        return () -> random.nextInt(nodes.size());
    }

    void refuseAll() {
        refusing = true;
        sockets.forEach(LoadBalancer::cut);
    }

    void acceptAll() {
        refusing = false;
    }

    /** The first unchecked exception or failed assertion on a connection's thread. Each is returned once. */
    Optional<Throwable> takeHandlerFailure() {
        return Optional.ofNullable(handlerFailure.getAndSet(null));
    }

    private void accept(Handler handler) {
        try {
            while (true) {
                Socket client = listener.accept();
                threads.execute(() -> serve(client, handler));
            }
        } catch (IOException | RejectedExecutionException closed) {
            // The load balancer was closed.
        }
    }

    private void serve(Socket client, Handler handler) {
        sockets.add(client);
        try {
            client.setTcpNoDelay(true);
            InputStream in = new BufferedInputStream(client.getInputStream());
            OutputStream out = client.getOutputStream();
            int node = -1;
            while (!refusing) {
                HttpMessage request = HttpMessage.readRequest(in, out);
                Routing now = routing;
                node = firstThatAccepts(
                        node < 0 || now.perRequest() ? now.choice().getAsInt() : node);
                Optional<HttpMessage> reply = handler.exchange(request, node);
                if (reply.isEmpty()) {
                    return;
                }
                reply.get().writeTo(out);
                if (reply.get().isCutShort()) {
                    return;
                }
            }
        } catch (IOException gone) {
            // One side went away; closing the client's connection passes that on.
        } catch (RuntimeException | AssertionError e) {
            if (!listener.isClosed()) {
                handlerFailure.compareAndSet(null, e);
            }
        } finally {
            sockets.remove(client);
            cut(client);
        }
    }

    HttpMessage forward(HttpMessage request, int node) throws IOException {
        try (Socket server = connect(node)) {
            request.writeTo(server.getOutputStream());
            return HttpMessage.readResponse(new BufferedInputStream(server.getInputStream()));
        }
    }

    private int firstThatAccepts(int preferred) {
        for (int step = 0; step < nodes.size() && nodes.size() > 1; step++) {
            int node = (preferred + step) % nodes.size();
            try {
                connect(node).close();
                return node;
            } catch (IOException down) {
                // Try the next one, as a health check would.
            }
        }
        return preferred;
    }

    private Socket connect(int node) throws IOException {
        Socket socket = new Socket(nodes.get(node).getHost(), nodes.get(node).getPort());
        socket.setTcpNoDelay(true);
        return socket;
    }

    private static void cut(Socket socket) {
        try {
            socket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    void close() {
        try {
            listener.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        refuseAll();
        threads.shutdownNow();
    }
}
