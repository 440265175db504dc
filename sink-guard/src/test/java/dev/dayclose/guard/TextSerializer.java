package dev.dayclose.guard;

import java.nio.charset.StandardCharsets;
import java.util.function.Function;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/** Stores a value as its text. */
record TextSerializer<V>(Function<V, String> print, Function<String, V> parse) implements SimpleVersionedSerializer<V> {
    @Override
    public int getVersion() {
        return 1;
    }

    @Override
    public byte[] serialize(V value) {
        return print.apply(value).getBytes(StandardCharsets.UTF_8);
    }

    @Override
    public V deserialize(int version, byte[] bytes) {
        return parse.apply(new String(bytes, StandardCharsets.UTF_8));
    }
}
