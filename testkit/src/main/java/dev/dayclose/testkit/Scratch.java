package dev.dayclose.testkit;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;

/** Directories and ports for servers that are thrown away. */
public final class Scratch {
    private Scratch() {}

    /** A loopback port that was free a moment ago. */
    public static int freePort() {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Removes as much as it can of a directory that a dying server may still write to. Follows no links. */
    static void delete(Path path) {
        File[] children = Files.isSymbolicLink(path) ? null : path.toFile().listFiles();
        for (File child : children == null ? new File[0] : children) {
            delete(child.toPath());
        }
        path.toFile().delete();
    }
}
