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
        int start = size;
        // Eight bytes stay spare, for putInteger.
        if (length > array.length - start - Long.BYTES) {
            grow(length);
        }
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
        if (length < 0x80) {
            putByte(length);
        } else {
            putByte(length | 0x80);
            putLength(length >>> 7);
        }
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
        int at = reserve(width);
        LONGS.set(array, at, value);
        if (width > Long.BYTES) {
            LONGS.set(array, at + Long.BYTES, value >> 63);
        }
        if (width > 2 * Long.BYTES) {
            Arrays.fill(array, at + 2 * Long.BYTES, at + width, (byte) (value >> 63));
        }
    }

    void putInteger(BigInteger value, int width) {
        for (int at = 0; at < width; at += Long.BYTES) {
            putInteger(value.shiftRight(at * Byte.SIZE).longValue(), Math.min(width, Long.BYTES));
        }
    }

    private void grow(int more) {
        array = Arrays.copyOf(array, Math.max(Math.addExact(size + Long.BYTES, more), size + size / 2));
    }
}
