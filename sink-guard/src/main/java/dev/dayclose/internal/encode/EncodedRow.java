package dev.dayclose.internal.encode;

import dev.dayclose.internal.types.Bytes;
import java.util.Arrays;
import java.util.BitSet;

/** One row as RowBinary, and where each of its fields lies. The encoder fills the same one for every record. */
public final class EncodedRow {
    private static final long FNV_BASIS = 0xcbf29ce484222325L;
    private static final long FNV_PRIME = 0x100000001b3L;

    private final Bytes bytes = new Bytes();
    private final BitSet omitted = new BitSet();

    /** Where each field starts, and at last where the row ends. */
    private final int[] starts;

    private int fieldsEnded;

    EncodedRow(int fields) {
        starts = new int[fields + 1];
    }

    public Bytes bytes() {
        return bytes;
    }

    /** The fields that have no bytes, because the server is to compute their defaults. */
    public BitSet omitted() {
        return omitted;
    }

    void clear() {
        bytes.truncate(0);
        omitted.clear();
        fieldsEnded = 0;
    }

    void endField(int field) {
        starts[field + 1] = bytes.size();
        fieldsEnded = field + 1;
    }

    /** Also the position of the field that is being written. */
    int fieldsEnded() {
        return fieldsEnded;
    }

    int start(int field) {
        return starts[field];
    }

    int end(int field) {
        return starts[field + 1];
    }

    boolean isSameIn(int[] fields, EncodedRow other) {
        for (int field : fields) {
            if (!Arrays.equals(
                    bytes.array(),
                    start(field),
                    end(field),
                    other.bytes.array(),
                    other.start(field),
                    other.end(field))) {
                return false;
            }
        }
        return true;
    }

    /** FNV-1a over the bytes of these fields. */
    public long hash(int[] fields) {
        long hash = FNV_BASIS;
        for (int field : fields) {
            for (int at = start(field); at < end(field); at++) {
                hash = (hash ^ bytes.array()[at]) * FNV_PRIME;
            }
        }
        return hash;
    }

    EncodedRow copy() {
        EncodedRow copy = new EncodedRow(starts.length - 1);
        copy.bytes.put(bytes.array(), 0, bytes.size());
        copy.omitted.or(omitted);
        System.arraycopy(starts, 0, copy.starts, 0, starts.length);
        return copy;
    }
}
