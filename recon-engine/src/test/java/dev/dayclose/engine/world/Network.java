package dev.dayclose.engine.world;

import dev.dayclose.engine.port.WriteResult;
import java.util.List;
import java.util.function.Supplier;

/** What lies between a process and the world. It sees every call of a port, and can let anything happen around it. */
interface Network {
    /** Lets replicas catch up and mutations finish at every call, and nothing else happen. */
    static Network quiet(World world) {
        return call -> world.replicate();
    }

    /** Before a call takes effect. It may throw. */
    void before(String call);

    /** After it has, before its answer arrives. It may throw. */
    default void after(String call) {}

    /** Whether a statement that changes the report is held up on its way. It then runs whenever the network says, long after its sender gave up. */
    default boolean delays(Supplier<WriteResult> statement) {
        return false;
    }

    /** Whether such a statement is sent once more after it has run, as a proxy may do. */
    default boolean repeats() {
        return false;
    }

    /** The replica that a new connection reaches. */
    default String route(List<String> live) {
        return live.get(0);
    }
}
