package dev.dayclose.internal.types;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.math.BigInteger;
import java.nio.ByteOrder;
import java.util.Arrays;

/** A growing array of bytes, with RowBinary's ways to write numbers and strings. It is for one thread. */
public final class Bytes {
    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    private byte[] array = new byte[256];
    private int size;

    /** Valid until the next write. */
    public byte[] array() {
        return array;
    }

    public int size() {
        return size;
    }

    /** Drops everything after the first bytes. */
    public void truncate(int length) {
        size = length;
    }

    /** Adds room for the caller to fill, and returns where it starts in {@link #array()}. */
    public int reserve(int length) {
        makeRoom(length);
        int start = size;
        size = start + length;
        return start;
    }

    public void putByte(int value) {
        int at = reserve(1);
        array[at] = (byte) value;
    }

    public void put(byte[] source, int from, int length) {
        int at = reserve(length);
        System.arraycopy(source, from, array, at, length);
    }

    public void put(byte[] source) {
        put(source, 0, source.length);
    }

    /** The length of a string or an array, as LEB128. */
    public void putLength(int length) {
        int rest = length;
        while (rest >= 0x80) {
            putByte(rest | 0x80);
            rest >>>= 7;
        }
        putByte(rest);
    }

    /** The length that {@link #putLength} wrote there. */
    public int lengthAt(int position) {
        return array[position] >= 0 ? array[position] : (array[position] & 0x7f) | lengthAt(position + 1) << 7;
    }

    public void putString(byte[] text) {
        putLength(text.length);
        put(text);
    }

    /** In two's complement, the lowest byte first. A narrow number is stored as eight bytes, of which the next write covers the rest. */
    public void putInteger(long value, int width) {
        makeRoom(Math.max(width, Long.BYTES));
        LONGS.set(array, size, value);
        for (int at = Long.BYTES; at < width; at += Long.BYTES) {
            LONGS.set(array, size + at, value >> 63);
        }
        size += width;
    }

    void putInteger(BigInteger value, int width) {
        for (int at = 0; at < width; at += Long.BYTES) {
            putInteger(value.shiftRight(at * Byte.SIZE).longValue(), Math.min(width, Long.BYTES));
        }
    }

    private void makeRoom(int more) {
        if (more > array.length - size) {
            array = Arrays.copyOf(array, Math.max(Math.addExact(size, more), size + size / 2));
        }
    }
}
