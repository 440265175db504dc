package dev.dayclose.core.client;

import java.io.IOException;
import java.io.Serializable;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;

/** A password, or where to find it. */
sealed interface Password extends Serializable {
    String read();

    /** Empty if it cannot be read. */
    default String ifReadable() {
        try {
            return read();
        } catch (ConfigurationException e) {
            return "";
        }
    }

    /** The password itself. */
    record Given(String read) implements Password {
        @Override
        public String toString() {
            return "***";
        }
    }

    /** A UTF-8 file that holds nothing else but a byte order mark and line breaks at its end. */
    record InFile(String path) implements Password {
        @Override
        public String read() {
            try {
                return Files.readString(Path.of(path)).replaceAll("\\A\\uFEFF|[\\r\\n]+\\z", "");
            } catch (CharacterCodingException e) {
                throw new ConfigurationException("The password file " + path + " is not UTF-8 text. Save it as UTF-8.");
            } catch (IOException | InvalidPathException e) {
                throw new ConfigurationException(
                        "The password file " + path
                                + " cannot be read. Check the path and its permissions, on every TaskManager and where the job is submitted.");
            }
        }
    }
}
